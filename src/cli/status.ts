import type { Command } from "commander";
import type { Event } from "../domain/events.ts";
import { command } from "./flags.ts";
import { type JsonFlag, paintFor, respond } from "./output.ts";

export function addStatus(program: Command): void {
  command(program, "status [run]", "list the runs, or show one").action((id: string | undefined, flags: JsonFlag) =>
    respond(flags, async () => {
      const { listRuns, status } = await import("../control/api/status.ts");
      if (id !== undefined) return (await import("./live.ts")).reportOn(await status(id));
      const [runs, { runsText }] = await Promise.all([listRuns(), import("../runs/output/run.ts")]);
      return { json: runs, text: (paint) => runsText(runs, paint) };
    }),
  );

  command(program, "diff <run>", "print a run's diff")
    .option("--held", "print the edit that waits for approval instead")
    .action((id: string, flags: JsonFlag & { held?: boolean }) =>
      respond(flags, async () => {
        const [{ diff }, { diffText }] = await Promise.all([
          import("../control/api/status.ts"),
          import("../runs/output/run.ts"),
        ]);
        const { patch, ...rest } = await diff(id, flags);
        // A pipe gets the exact bytes, for `git apply`.
        if (!flags.json && !process.stdout.isTTY) return void process.stdout.write(patch);
        return {
          json: { ...rest, patch: String(patch) },
          text: (paint) => diffText(String(patch), paint) || "No change.",
        };
      }),
    );

  command(program, "trace <run>", "print a run's events; with --json, one a line")
    .option("--full", "also print what the model and the tools said")
    .option("--check", "only verify the hash chain and the artifacts")
    .action((id: string, flags: JsonFlag & { full?: boolean; check?: boolean }) =>
      respond(flags, async () => {
        const [{ trace }, { traceText }, { wordingOf }] = await Promise.all([
          import("../control/api/status.ts"),
          import("../runs/output/events.ts"),
          import("../control/api/run-kinds.ts"),
        ]);
        const events = await trace(id);
        if (flags.check) {
          return {
            json: { intact: true, events: events.length },
            text: () => `The journal is intact: ${events.length} events.`,
          };
        }
        const paint = paintFor(process.stdout);
        console.log(
          flags.json
            ? events.map((event) => JSON.stringify(event)).join("\n")
            : traceText(events as Event[], wordingOf(events[0] as Event<"started">), { ...flags, paint }),
        );
        return undefined;
      }),
    );
}
