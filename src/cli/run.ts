import type { Command } from "commander";
import { command, type RunFlags, withRunFlags } from "./flags.ts";
import { respond } from "./output.ts";

export function addRun(program: Command): void {
  withRunFlags(command(program, "run", "run one task, and return a verified diff or the reason it failed"))
    .argument("<task>", "a Markdown file, a sentence, or - for standard input")
    .option("--base <ref>", "start from this revision in place of the working tree")
    .action((task: string, flags: RunFlags) =>
      respond(flags, async (signal) => {
        const [{ run }, { runInteractively }] = await Promise.all([
          import("../change/api/run.ts"),
          import("./live.ts"),
        ]);
        return runInteractively(flags, signal, (options) => run(task, { ...flags, checks: flags.check, ...options }));
      }),
    );
}
