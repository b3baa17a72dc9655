import type { Command } from "commander";
import type { WorkOptions } from "../index.ts";
import { addLimit, command, numeric } from "./flags.ts";
import { type JsonFlag, respond } from "./output.ts";

export function addWork(program: Command): void {
  command(program, "work", "run the queued tasks, setting aside each run that needs a decision")
    .option("--until-empty", "exit when no run can continue, instead of waiting for more tasks")
    .option("--concurrency <n>", "how many runs work at once (default: 1)", numeric)
    .option(
      "--budget <key=n>",
      "a limit on all runs together: max_cost_usd, max_tokens or max_model_calls (repeatable)",
      addLimit,
    )
    .option("--until <time>", "when to stop, such as 07:30 or 8h")
    .option("--new-night", "start a new budget and deadline instead of continuing an interrupted session")
    .option("--audit", "audit each run that succeeds")
    .option("--notify <command>", "a shell command to run when something needs you")
    .action((flags: JsonFlag & WorkOptions) =>
      respond(flags, async (signal) => (await import("./work-action.ts")).work(flags, signal)),
    );
}
