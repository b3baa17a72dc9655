import type { Command } from "commander";

export function repeatable(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, value];
}

/** Adds a subcommand with the `--json` flag. */
export function command(program: Command, usage: string, description: string): Command {
  return program.command(usage).description(description).option("--json", "print one JSON value");
}

/** Adds the flags that describe a task, which `run` and `verify` share. */
export function withTaskFlags(subcommand: Command): Command {
  return withSandboxedTaskFlags(subcommand).option(
    "--unsafe-no-sandbox",
    "run the project's code directly on this machine",
  );
}

/** Adds the task flags without `--unsafe-no-sandbox`, for commands that an agent triggers. */
export function withSandboxedTaskFlags(subcommand: Command): Command {
  return subcommand
    .option("--kind <kind>", "bug, feature, refactor, test_only, docs, chore or explore")
    .option("--check <command>", "a shell command that must pass, in place of the project's (repeatable)", repeatable)
    .option("--scope <glob>", "what may change (repeatable)", repeatable)
    .option("--fixes <test>", "a test that must turn green (repeatable)", repeatable);
}

export interface TaskFlags {
  readonly kind?: string;
  readonly check?: string[];
  readonly scope?: string[];
  readonly fixes?: string[];
  readonly unsafeNoSandbox?: boolean;
}

export function withModel(subcommand: Command): Command {
  return subcommand
    .option("--model <provider/name>", "ollama/, openai/, anthropic/, google/ or local/ and a name; or script/FILE")
    .option("--base-url <url>", "the address of the model's server");
}

export interface ModelFlags {
  readonly model?: string;
  readonly baseUrl?: string;
}
