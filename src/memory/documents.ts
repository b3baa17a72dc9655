import type { Repository, TreeEntry } from "../domain/ports/workspace.ts";
import { isFile, MAX_TEXT_BYTES } from "./repository-view.ts";

const MAX_DOCUMENTS = 10_000;
const MAX_TOTAL_BYTES = 128 * 2 ** 20;

const PROSE = /\.(?:md|mdx|markdown|rst|adoc|asciidoc|org)$|(?:^|\/)docs?\/.*\.txt$/i;
const WELL_KNOWN = /(?:^|\/)(?:readme|changelog|changes|contributing|hacking|news|notes)(?:\.txt)?$/i;
/** Issue and pull request templates are skipped, since they match every task that was written from them. */
const FORM = /(?:^|\/)(?:issue|(?:pull|merge)_request)_templates?[./]/i;
const NOT_OURS = /(?:^|\/)(?:(?:node_modules|vendor|third[_-]party|testdata|fixtures)\/|(?:licen[cs]e|copying)[^/]*$)/i;

export interface Document {
  /** Every path that has this content. */
  readonly paths: readonly string[];
  readonly bytes: number;
}

/** Documents by blob id, nearest the root first. */
export type Documents = ReadonlyMap<string, Document>;

/** Finds the documentation files of a tree, up to the size limits. */
export async function documentsIn(repository: Repository, entries: ReadonlyMap<string, TreeEntry>): Promise<Documents> {
  const files = [...entries]
    .filter(([path, entry]) => isFile(entry) && (PROSE.test(path) || WELL_KNOWN.test(path)) && !NOT_OURS.test(path))
    .filter(([path]) => !FORM.test(path))
    .map(([path, { id }]) => ({ path, id, depth: path.split("/").length }))
    .sort((a, b) => a.depth - b.depth)
    .slice(0, MAX_DOCUMENTS);
  const sizes = await repository.sizes(files.map(({ id }) => id));
  const documents = new Map<string, { paths: string[]; bytes: number }>();
  let total = 0;
  for (const { path, id } of files) {
    const bytes = sizes.get(id) ?? Infinity;
    if (bytes > MAX_TEXT_BYTES || total + bytes > MAX_TOTAL_BYTES) continue;
    total += bytes;
    if (!documents.get(id)?.paths.push(path)) documents.set(id, { paths: [path], bytes });
  }
  return documents;
}
