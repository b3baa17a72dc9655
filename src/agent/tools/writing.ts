import { isUtf8 } from "node:buffer";
import type { FileProblem, Workspace } from "../../domain/ports/workspace.ts";
import { MARK } from "../../policy/redact.ts";
import { elisionIn } from "../../verify/rules/elision.ts";
import { applyEdit } from "../edit.ts";
import { rewrite } from "../rewrite.ts";
import { type Answer, failed, fitting, type ToolContext } from "./answer.ts";
import type { Args } from "./catalogue.ts";
import { MAX_FILE_BYTES, problemWith } from "./problems.ts";

const OVERWRITES_SECRET = failed(`${MARK} stands for a secret that you were not shown. Edit around its line instead.`);

export async function editFile(
  { old_text: before, new_text: after }: Args<"edit_file">,
  toolContext: ToolContext,
): Promise<Answer> {
  const path = toolContext.call.target;
  const original = await (await toolContext.copy.open()).read(path, MAX_FILE_BYTES);
  if ("problem" in original) return problemWith(original, toolContext);
  if (!isText(original) && (original.includes(0) || /\P{ASCII}/u.test(after))) {
    const advice = original.includes(0)
      ? "It cannot be edited here."
      : "Give only ASCII in new_text, and edit around other characters.";
    return failed(`${path} is not UTF-8 text, so this edit would corrupt it. ${advice}`);
  }
  const edited = applyEdit(original, before, after);
  const quote = (text: string): Answer["data"] => ({
    source: path,
    text: fitting(text.split("\n"), toolContext.maxBytes).join("\n"),
  });
  if ("problem" in edited) return { ...failed(`${path} was not changed.`), data: quote(edited.problem) };
  if (after.includes(MARK) && !original.includes(MARK)) return OVERWRITES_SECRET;
  const answer =
    elided(original, String(edited.content)) ??
    (await change(toolContext, "Edited", (workspace) => workspace.write(path, edited.content)));
  return answer.edit ? { ...answer, data: quote(edited.region) } : answer;
}

export async function writeFile({ content }: Args<"write_file">, toolContext: ToolContext): Promise<Answer> {
  const path = toolContext.call.target;
  const original = await (await toolContext.copy.open()).read(path, MAX_FILE_BYTES);
  if ("problem" in original)
    return change(toolContext, "Wrote", (workspace) => workspace.write(path, Buffer.from(content)));
  if (!isText(original)) {
    return failed(
      `${path} is not UTF-8 text, so rewriting it would corrupt it. Use edit_file, on lines that are ASCII.`,
    );
  }
  if (content.includes(MARK) && !original.includes(MARK)) return OVERWRITES_SECRET;
  const text = rewrite(String(original), content);
  return (
    elided(original, text) ?? change(toolContext, "Wrote", (workspace) => workspace.write(path, Buffer.from(text)))
  );
}

/** UTF-16 without a byte-order mark is valid UTF-8, but for its NUL bytes. */
const isText = (content: Buffer): boolean => isUtf8(content) && !content.includes(0);

function elided(before: Buffer, after: string): Answer | undefined {
  const placeholder = elisionIn(String(before), after);
  if (!placeholder) return undefined;
  return failed(
    `Nothing was written: the comment on line ${placeholder.line} stands in for code, which would be lost. Give all of the code, or change only a part with edit_file.`,
  );
}

export function deleteFile(_args: Args<"delete_file">, toolContext: ToolContext): Promise<Answer> {
  return change(toolContext, "Deleted", (workspace) => workspace.remove(toolContext.call.target));
}

async function change(
  toolContext: ToolContext,
  verb: string,
  work: (workspace: Workspace) => Promise<FileProblem | undefined>,
): Promise<Answer> {
  const [{ copy }, path] = [toolContext, toolContext.call.target];
  const workspace = await copy.open();
  const real = (await workspace.locate(path)) ?? path;
  const problem = await work(workspace);
  if (problem) return problemWith(problem, toolContext);
  const edit = await copy.written(workspace, [...new Set([path, real])]);
  return edit
    ? { status: "ok", note: `${verb} ${path}.`, edit }
    : failed(`Nothing changed: ${path} already reads exactly so.`);
}
