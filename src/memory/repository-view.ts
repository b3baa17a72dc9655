import type { Repository, TreeEntry } from "../domain/ports/workspace.ts";
import { linesOf } from "./chunks.ts";
import type { QueryScope } from "./knowledge.ts";

export const MAX_TEXT_BYTES = 2 ** 20;

/** A `Viewpoint` together with the entries of its tree. */
export interface RepositoryView extends QueryScope {
  readonly repository: Repository;
  readonly entries: ReadonlyMap<string, TreeEntry>;
}

export function isFile(entry: TreeEntry | undefined): entry is TreeEntry {
  return entry?.mode.startsWith("100") ?? false;
}

/** The lines of each of `paths` that is a readable text file of no more than `MAX_TEXT_BYTES`. */
export async function readTexts(view: RepositoryView, paths: readonly string[]): Promise<Map<string, string[]>> {
  const { repository, tree, entries, readable } = view;
  const files = [...new Set(paths)].flatMap((path) => {
    const entry = entries.get(path);
    return isFile(entry) && readable(path) ? [{ path, id: entry.id }] : [];
  });
  const sizes = await repository.sizes(files.map(({ id }) => id));
  const small = files.filter(({ id }) => (sizes.get(id) ?? Infinity) <= MAX_TEXT_BYTES).map(({ path }) => path);
  const texts = new Map<string, string[]>();
  for (const [path, content] of await repository.read(tree, small)) {
    const lines = linesOf(content);
    if (lines) texts.set(path, lines);
  }
  return texts;
}

export interface LineRange {
  readonly path: string;
  readonly from: number;
  readonly to: number;
}

export function cite({ path, from, to }: LineRange, commit: string): string {
  return `${path}@${commit.slice(0, 8)}:${from}-${to}`;
}
