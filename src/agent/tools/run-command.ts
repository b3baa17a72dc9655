import { stripVTControlCharacters } from "node:util";
import { z } from "zod";
import type { CommandResult } from "../../domain/ports/sandbox.ts";
import type { Workspace } from "../../domain/ports/workspace.ts";
import { argvFor, runsCheck, usesOnlyFiles } from "../../policy/commands.ts";
import { isSnapshot } from "../../policy/generated.ts";
import { redact } from "../../policy/redact.ts";
import { listed } from "../../text/excerpt.ts";
import { LOG } from "./read-file.ts";
import { linesThatFit } from "./support/answer.ts";
import { commandArgument } from "./support/arguments.ts";
import { describeExit, MAX_NAMED, submoduleRefusal } from "./support/command-notes.ts";
import { defineTool, type ToolContext } from "./tool.ts";

/** Logs are read back by line, so no line may be longer than a result. */
const LONG_LINE = /.{500}(?=.)/gu;

export const runCommand = defineTool({
  name: "run_command",
  schema: z.object({ command: commandArgument }).describe("Run a command in the repository's root."),
  access: "run",
  target: ({ command }) => command,
  async execute(_args, toolContext) {
    const { context, copy, call, authority } = toolContext;
    const workspace = await copy.open();
    const isCheck = runsCheck(call.target, authority.checks);
    const result = await runInSandbox(workspace, isCheck, toolContext);
    const { edit, generated, inSubmodules } = await copy.changes(
      workspace,
      isCheck ? (path) => !isSnapshot(path) : context.isGenerated(),
    );
    const log = redact(stripVTControlCharacters(result.output), context.secrets).replace(LONG_LINE, "$&\n").trimEnd();
    const notes = [
      describeExit(result),
      edit && `It changed ${listed(edit.touched, MAX_NAMED)}.`,
      generated.length > 0 &&
        `Left out of the diff as generated: ${listed(generated, MAX_NAMED)}. To keep such a file, use write_file.`,
      inSubmodules.length > 0 && submoduleRefusal(inSubmodules),
    ];
    const isExit = result.end === "exited";
    return {
      status: isExit && result.exitCode === 0 && inSubmodules.length === 0 ? "ok" : "error",
      exitCode: isExit ? result.exitCode : undefined,
      note: notes.filter(Boolean).join(" "),
      data: log
        ? { source: "the command's output", text: headAndTail(log, toolContext.maxBytes, LOG + call.id) }
        : undefined,
      log,
      edit,
    };
  },
});

/** A build that fails stops a check. Any other command still runs, since the agent needs its shell to fix the build. */
async function runInSandbox(workspace: Workspace, isCheck: boolean, toolContext: ToolContext): Promise<CommandResult> {
  const {
    context: { shell },
    copy,
    call,
    step,
    authority,
    signal,
  } = toolContext;
  const build = isCheck || !usesOnlyFiles(call.target);
  const { setting, failure } = await shell.prepare(workspace, copy.tree, signal, { build });
  if (failure && isCheck) return failure;
  const argv = argvFor(call.target, authority.checks, authority.commands) ?? [];
  const result = await shell.sandbox.run({ ...setting, ...(await shell.sessionOf(workspace, step)), argv }, signal);
  return failure && build
    ? { ...result, output: `${failure.output}\nThe command ran all the same:\n${result.output}` }
    : result;
}

/** Keeps the start and the end of a long log, which say what the command did and how it went. */
function headAndTail(log: string, maxBytes: number, name: string): string {
  if (Buffer.byteLength(log) <= maxBytes) return log;
  const lines = log.split("\n");
  const head = linesThatFit(lines, maxBytes * 0.4);
  const tail = linesThatFit(lines.slice(head.length).reverse(), maxBytes * 0.5).reverse();
  const gap = `[lines ${head.length + 1} to ${lines.length - tail.length} are cut; see them with read_file, path ${name}]`;
  return [...head, gap, ...tail].join("\n");
}
