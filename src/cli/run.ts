import { type Command, InvalidArgumentError } from "commander";
import type { RunOptions } from "../index.ts";
import { command, type TaskFlags, withModel, withTaskFlags } from "./flags.ts";
import { type JsonFlag, respond } from "./output.ts";

export type RunFlags = Omit<RunOptions, keyof TaskFlags> & TaskFlags & JsonFlag;

export function addRun(program: Command): void {
  withRunFlags(command(program, "run", "do one task, and hand back a verified diff or the reason why not"))
    .argument("<task>", "a Markdown file, a sentence, or - for standard input")
    .option("--base <ref>", "start from this revision in place of the working tree")
    .action((task: string, flags: RunFlags) =>
      respond(flags, async (signal) => {
        const [{ run }, { attend }] = await Promise.all([import("../change/api/run.ts"), import("./live.ts")]);
        return attend(flags, signal, (options) => run(task, { ...flags, checks: flags.check, ...options }));
      }),
    );
}

export function addRevise(program: Command): void {
  withRunFlags(command(program, "revise", "send an ended run's work back, with a comment or other flags"))
    .argument("<run>")
    .argument("[comment]")
    .option("--later", "leave the new run in the queue, for belay work")
    .action((id: string, comment: string | undefined, flags: RunFlags) =>
      respond(flags, async (signal) => {
        const [{ revise }, { attend }] = await Promise.all([import("../change/api/run.ts"), import("./live.ts")]);
        return attend(flags, signal, (options) => revise(id, { ...flags, checks: flags.check, comment, ...options }));
      }),
    );
}

export function withRunFlags(subcommand: Command): Command {
  return withTaskFlags(withModel(subcommand))
    .option("--context-tokens <n>", "the model's window, if its server does not tell", Number)
    .option("--effort <level>", "how much a reasoning model thinks: low, medium or high")
    .option("--max-output-tokens <n>", "the longest reply, reasoning included", Number)
    .option(
      "--agent <name>",
      "another maker's agent as the implementer: opencode, claude, codex, gemini, qwen or yours",
    )
    .option("--agent-command <command>", "a shell command as the implementer, with the prompt on standard input")
    .option("--plan <file>", "a plan in JSON or YAML, in place of the planner")
    .option("--budget <key=n>", "such as max_model_calls=20 (repeatable)", addLimit)
    .option("--level <n>", "lower the autonomy: 1 text, 2 read, 3 propose, 4 write, 5 run, 6 apply", Number)
    .option("--team", "add a planner, analysts and a reviewer to the implementer")
    .option("--prompts <file>", "texts that replace the roles' methods, as belay eval optimize proposes them")
    .option("--yes", "approve the plan and its first write in advance, and nothing else");
}

export function addLimit(value: string, earlier: Readonly<Record<string, number>> = {}): Record<string, number> {
  const [, key, number] = /^\s*(\w+)\s*=\s*(\S+)\s*$/.exec(value) ?? [];
  if (!key) throw new InvalidArgumentError("Write it as in max_model_calls=20.");
  return { ...earlier, [key]: Number(number) };
}
