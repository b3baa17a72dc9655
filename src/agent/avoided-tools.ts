import { identityOf } from "../domain/artifact.ts";
import type { AvoidedTools } from "../domain/ports/model.ts";
import { editFile } from "./tools/edit-file.ts";
import { runCommand } from "./tools/run-command.ts";
import { writeFile } from "./tools/write-file.ts";
import type { Turn } from "./turn-types.ts";

const REWRITE =
  "Do not build on your last change or copy the faulty code. Write that function anew from its description, and if the file is short, give all of it to write_file.";

/**
 * The tools that a small model is kept from for one reply. Such a model copies its own last call however often that
 * fails, ignores advice to stop, and cannot repair a wrong line with another partial edit.
 */
export function avoidedTools(turns: readonly Turn[], offered: readonly string[]): AvoidedTools | undefined {
  const [last, result] = [turns.at(-1)?.reply.calls.at(-1), turns.at(-1)?.results.at(-1)];
  if (!last || !result || !offered.includes(writeFile.name)) return undefined;
  const [{ tool, args }, { tree, status, hasSyntaxError }] = [last, result];
  if (hasSyntaxError || (tool === editFile.name && status === "error"))
    return { tools: [editFile.name, "finish"], advice: `That edit failed. ${REWRITE}` };
  if (tool === "finish" && status === "error")
    return { tools: [editFile.name, "finish", runCommand.name], advice: `If the code is still wrong: ${REWRITE}` };
  const isRepeat = turns.some(({ reply, results }) =>
    reply.calls.some(
      (call, at) =>
        call !== last && call.tool === tool && results[at]?.tree === tree && identityOf(call.args) === identityOf(args),
    ),
  );
  const advice = `You have made that call before, so do not use ${tool} now. If a test fails, the code is still wrong: change it.`;
  return isRepeat ? { tools: [tool], advice } : undefined;
}
