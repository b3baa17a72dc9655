import type { Command } from "commander";
import type { AddMemoryOptions, MemoryRecord, VerifyMemoryOptions } from "../index.ts";
import { recordsText, recordText } from "../memory/record-text.ts";
import { command } from "./flags.ts";
import { type CommandOutput, type JsonFlag, respond } from "./output.ts";

const library = (): Promise<typeof import("../memory/api/records.ts")> => import("../memory/api/records.ts");

export function addMemory(program: Command): void {
  const memory = program
    .command("memory")
    .description("keep the project's rules and decisions, each tied to its source");

  withRecordFlags(command(memory, "add <text>", "add a record, verified by you"))
    .option("--kind <kind>", "repo_rule (the default), architecture_decision, verified_fact or run_artifact")
    .requiredOption("--source <path[:from-to]>", "the file, or its lines, that support the record")
    .action((text: string, flags: JsonFlag & AddMemoryOptions) =>
      respond(flags, async () => recordOutput(await (await library()).addMemory(text, flags))),
    );

  command(memory, "list", "list every record, and whether it has gone stale", { isDefault: true }).action(
    (flags: JsonFlag) =>
      respond(flags, async () =>
        recordsOutput(
          await (await library()).listMemory(),
          'No records yet. Add one with belay memory add "TEXT" --source PATH.',
        ),
      ),
  );

  command(memory, "search <words...>", "list the records that are about these words").action(
    (words: string[], flags: JsonFlag) =>
      respond(flags, async () =>
        recordsOutput(await (await library()).searchMemory(words.join(" ")), "No record matches."),
      ),
  );

  withRecordFlags(command(memory, "verify <id>", "confirm a proposed or stale record against its current source"))
    .option("--source <path[:from-to]>", "a new source")
    .action((id: string, flags: JsonFlag & VerifyMemoryOptions) =>
      respond(flags, async () => recordOutput(await (await library()).verifyMemory(id, flags))),
    );

  command(memory, "deprecate <id>", "take a record out of use")
    .option("--reason <text>", "why it no longer holds")
    .action((id: string, flags: JsonFlag & { reason?: string }) =>
      respond(flags, async () => recordOutput(await (await library()).deprecateMemory(id, flags))),
    );
}

function withRecordFlags(subcommand: Command): Command {
  return subcommand
    .option("--expires <when>", "a date, a span such as 90d, or never")
    .option("--owner <name>", "who is responsible for it (default: you)");
}

function recordOutput(record: MemoryRecord): CommandOutput {
  return { json: record, text: (paint) => recordText(record, paint) };
}

function recordsOutput(records: readonly MemoryRecord[], none: string): CommandOutput {
  return { json: records, text: (paint) => recordsText(records, paint) || none };
}
