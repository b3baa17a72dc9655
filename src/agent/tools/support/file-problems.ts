import { posix } from "node:path";
import { distance } from "fastest-levenshtein";
import type { FileProblem } from "../../../domain/ports/workspace.ts";
import type { ToolContext } from "../tool.ts";
import { type Answer, failed } from "./answer.ts";

export const MAX_FILE_BYTES = 16 * 2 ** 20;
const NEAREST = 3;
const COMPARED_CHARS = 200;

const DESCRIPTIONS: Readonly<Record<FileProblem["problem"], string>> = {
  missing: "does not exist.",
  outside: "leads out of the repository.",
  not_a_file: "is not a file, or lies under something that is not a folder.",
  submodule:
    "is inside a submodule, which a diff of this repository cannot change. If the task needs that, say so in not_done.",
  too_large: `is over ${MAX_FILE_BYTES / 2 ** 20} MiB. Use search.`,
};

/** Tells the model why the call's file cannot be used. */
export async function problemWith({ problem }: FileProblem, toolContext: ToolContext): Promise<Answer> {
  const { target } = toolContext.call;
  if (problem !== "missing") return failed(`${target} ${DESCRIPTIONS[problem]}`);
  const data = { source: "the nearest names", text: (await nearestFiles(target, toolContext)).join("\n") };
  return {
    ...failed(`${target} ${DESCRIPTIONS.missing} Use one of these, or find it with list_files or search.`),
    data,
  };
}

/** Suggests similar paths. Small models invent roots and names or add line numbers, and ignore advice to search. */
export async function nearestFiles(
  path: string,
  { copy, authority }: Pick<ToolContext, "copy" | "authority">,
): Promise<string[]> {
  const given = path.slice(-COMPARED_CHARS).replace(/(:\d+)+$/, "");
  const gap = (file: string): number =>
    2 * distance(posix.basename(given), posix.basename(file)) + distance(given, file);
  const files = (await (await copy.open()).files())
    .filter(authority.paths.readable)
    .map((file) => ({ file, gap: gap(file) }));
  return files
    .sort((one, other) => one.gap - other.gap)
    .slice(0, NEAREST)
    .map(({ file }) => file);
}
