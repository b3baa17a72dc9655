import type { Command } from "commander";
import { command, numeric } from "./flags.ts";
import { type JsonFlag, respond } from "./output.ts";

export function addGc(program: Command): void {
  command(program, "gc", "delete files that Belay can rebuild; every diff is kept")
    .option("--older-than <days>", "how long installs and caches must have been unused (default: 14)", numeric)
    .action((flags: JsonFlag & { olderThan?: number }) =>
      respond(flags, async () => {
        const result = await (await import("../admin/api/gc.ts")).gc({ olderThanDays: flags.olderThan });
        return { json: result, text: () => `Freed ${(result.freed_bytes / 2 ** 20).toFixed(1)} MiB.` };
      }),
    );
}
