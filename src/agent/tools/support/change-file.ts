import { isUtf8 } from "node:buffer";
import type { FileProblem, Workspace } from "../../../domain/ports/workspace.ts";
import { REDACTED } from "../../../policy/redact.ts";
import { elisionIn } from "../../../verify/rules/find-placeholder.ts";
import type { ToolContext } from "../tool.ts";
import { type Answer, failed } from "./answer.ts";
import { problemWith } from "./file-problems.ts";

export const OVERWRITES_SECRET = failed(
  `${REDACTED} stands for a secret that you were not shown. Edit around its line instead.`,
);

/** Applies `work` to the file that the call targets, and returns the resulting edit. */
export async function changeFile(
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

/** UTF-16 without a byte-order mark can be valid UTF-8, so NUL bytes are checked too. */
export const isText = (content: Buffer): boolean => isUtf8(content) && !content.includes(0);

export function refuseElision(before: Buffer, after: string): Answer | undefined {
  const placeholder = elisionIn(String(before), after);
  if (!placeholder) return undefined;
  return failed(
    `Nothing was written: the comment on line ${placeholder.line} stands in for code, which would be lost. Give all of the code, or change only a part with edit_file.`,
  );
}
