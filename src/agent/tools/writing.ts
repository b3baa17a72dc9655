import type { FileProblem, Workspace } from "../../domain/ports/workspace.ts";
import { MARK } from "../../policy/redact.ts";
import { applyEdit } from "../edit.ts";
import { type Answer, failed, fitting, type Use } from "./answer.ts";
import type { Args } from "./catalogue.ts";
import { MAX_FILE_BYTES, problemWith } from "./problems.ts";

const OVERWRITES_SECRET = failed(`${MARK} stands for a secret that you were not shown. Edit around its line instead.`);

export async function editFile({ old_text: before, new_text: after }: Args<"edit_file">, use: Use): Promise<Answer> {
  const path = use.call.target;
  const original = await (await use.copy.open()).read(path, MAX_FILE_BYTES);
  if ("problem" in original) return problemWith(original, use);
  const edited = applyEdit(original, before, after);
  const quote = (text: string): Answer["data"] => ({
    source: path,
    text: fitting(text.split("\n"), use.maxBytes).join("\n"),
  });
  if ("problem" in edited) return { ...failed(`${path} was not changed.`), data: quote(edited.problem) };
  if (after.includes(MARK) && !original.includes(MARK)) return OVERWRITES_SECRET;
  const answer = await change(use, "Edited", (workspace) => workspace.write(path, edited.content));
  return answer.edit ? { ...answer, data: quote(edited.region) } : answer;
}

export async function writeFile({ content }: Args<"write_file">, use: Use): Promise<Answer> {
  const original = content.includes(MARK) && (await (await use.copy.open()).read(use.call.target, MAX_FILE_BYTES));
  if (Buffer.isBuffer(original) && !original.includes(MARK)) return OVERWRITES_SECRET;
  return change(use, "Wrote", (workspace) => workspace.write(use.call.target, Buffer.from(content)));
}

export function deleteFile(_args: Args<"delete_file">, use: Use): Promise<Answer> {
  return change(use, "Deleted", (workspace) => workspace.remove(use.call.target));
}

async function change(
  use: Use,
  verb: string,
  work: (workspace: Workspace) => Promise<FileProblem | undefined>,
): Promise<Answer> {
  const [{ copy }, path] = [use, use.call.target];
  const workspace = await copy.open();
  const real = (await workspace.locate(path)) ?? path;
  const problem = await work(workspace);
  if (problem) return problemWith(problem, use);
  const edit = await copy.changes(workspace, [...new Set([path, real])]);
  return edit ? { status: "ok", note: `${verb} ${path}.`, edit } : failed("That leaves the diff as it was.");
}
