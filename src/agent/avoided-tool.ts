import type { TextRef } from "../domain/artifact.ts";
import type { AvoidedTool } from "../domain/ports/model.ts";
import { editFile } from "./tools/edit-file.ts";
import { writeFile } from "./tools/write-file.ts";
import type { Turn } from "./turn-types.ts";

/**
 * The tool that a small model should be kept from for one reply. Such a model copies its own last call however often
 * that fails, ignores advice to stop, and cannot repair a broken line with another partial edit.
 */
export function avoidedTool(turns: readonly Turn[], offered: readonly string[]): AvoidedTool | undefined {
  const calls = turns.flatMap(({ reply, results }) => reply.calls.map((call, at) => ({ ...call, ...results[at] })));
  const last = calls.pop();
  // A role that has only `finish` and `ask_human` must be able to hand in its work again.
  if (!last || offered.length < 3) return undefined;
  const { tool, args, tree } = last;
  if (tool === editFile.name && (last.status === "error" || last.hasSyntaxError) && offered.includes(writeFile.name)) {
    const advice = `Do not use ${tool} now. If the file is short, find the real fault and give all of the corrected file to ${writeFile.name}.`;
    return { tool, advice };
  }
  const isRepeat = calls.some((call) => call.tool === tool && call.tree === tree && sameText(call.args, args));
  const advice = `You have made that call before, so do not use ${tool} now. If a test fails, the code is still wrong: change it.`;
  return isRepeat ? { tool, advice } : undefined;
}

function sameText(one: TextRef, other: TextRef): boolean {
  return typeof one === "string" || typeof other === "string" ? one === other : one.ref === other.ref;
}
