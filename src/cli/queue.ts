import type { Command } from "commander";
import type { WorkOptions } from "../index.ts";
import { command } from "./flags.ts";
import { type JsonFlag, respond } from "./output.ts";
import type { AddFlags } from "./queue-actions.ts";
import { addLimit, withRunFlags } from "./run.ts";

const actions = (): Promise<typeof import("./queue-actions.ts")> => import("./queue-actions.ts");

export function addQueue(program: Command): void {
  const queue = program.command("queue").description("line up tasks for belay work");

  withRunFlags(command(queue, "add", "queue tasks; one that is open already is not added again"))
    .argument("<tasks...>", "Markdown files, folders of them, GitHub or GitLab issues as JSON, or - for standard input")
    .option("--base <ref>", "start from this revision in place of the working tree")
    .option("--priority <n>", "the highest goes first (default: 0)", Number)
    .option("--after <run>", "start from the verified candidate of this run, or of this queued file")
    .action((tasks: string[], flags: AddFlags) =>
      respond(flags, async (signal) => (await actions()).add(tasks, flags, signal)),
    );

  command(queue, "plan", "plan every queued task now, so that you can approve them all before you leave").action(
    (flags: JsonFlag) => respond(flags, async (signal) => (await actions()).plan(flags, signal)),
  );

  command(program, "work", "work through the queue, and park each run that needs you")
    .option("--until-empty", "stop when nothing is left that can move; otherwise it waits for more")
    .option("--concurrency <n>", "how many runs work at once (default: 1)", Number)
    .option(
      "--budget <key=n>",
      "for the whole night: max_cost_usd, max_tokens or max_model_calls (repeatable)",
      addLimit,
    )
    .option("--until <time>", "the night's deadline, such as 07:30 or 8h")
    .option("--new-night", "do not go on with a night that was cut short")
    .option("--audit", "audit each run that succeeds")
    .option("--notify <command>", "a shell command to run when something needs you")
    .action((flags: JsonFlag & WorkOptions) => respond(flags, async (signal) => (await actions()).work(flags, signal)));
}
