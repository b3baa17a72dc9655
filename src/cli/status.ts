import type { Command } from "commander";
import { command } from "./flags.ts";
import { type JsonFlag, respond } from "./output.ts";

export function addStatus(program: Command): void {
  command(program, "status [run]", "list the runs, or show one").action((id: string | undefined, flags: JsonFlag) =>
    respond(flags, async () => {
      const { listRuns, status } = await import("../control/api/status.ts");
      if (id !== undefined) return (await import("./live.ts")).runOutput(await status(id));
      const [runs, { runsText }] = await Promise.all([listRuns(), import("../runs/output/run.ts")]);
      return { json: runs, text: (paint) => runsText(runs, paint) };
    }),
  );
}
