import { posix } from "node:path";
import { BelayError } from "../domain/error.ts";
import { digest } from "../domain/hash.ts";
import type { Anchor } from "../domain/memory.ts";
import { isFile, type LineRange, type RepositoryView, readTexts } from "./repository-view.ts";

/** Only a file that repeats one line gets near this limit. Lines that are not found within it count as lost. */
const MAX_LINES_COMPARED = 2_000_000;

/** A file, or some lines of it. */
export type SourceLocation = { readonly path: string; readonly from?: undefined } | LineRange;

/** Reads `PATH`, `PATH:LINE` or `PATH:FROM-TO`. */
export function parseSource(text: string): SourceLocation {
  const [, path = text.trim(), from, to = from] = /^(.+):(\d+)(?:-(\d+))?$/s.exec(text.trim()) ?? [];
  const tidy = posix.normalize(path);
  return from === undefined ? { path: tidy } : { path: tidy, from: Number(from), to: Number(to) };
}

/** Builds the anchor that ties a record to these lines as they are in the view. */
export async function anchorAt(view: RepositoryView, source: SourceLocation): Promise<Anchor> {
  const { path } = source;
  const entry = view.entries.get(path);
  if (/^(?:\.\.|\.\.\/.*|\/.*)$/s.test(path)) throw refusal(`${path} is outside the repository.`);
  if (!view.readable(path)) {
    const next = "Name a file that agents may read.";
    throw new BelayError("usage", "forbidden_source", `${path} is a secret file, or the policy hides it.`, next);
  }
  if (!entry) throw refusal(`The repository has no file ${path}, or git ignores it.`);
  if (!isFile(entry)) throw refusal(`${path} is a symbolic link or a submodule.`);
  const text = (await readTexts(view, [path])).get(path);
  if (!text) throw refusal(`${path} is not UTF-8 text of at most 1 MiB.`);
  const { from, to } = source.from === undefined ? { from: 1, to: text.length } : source;
  if (from < 1 || to < from || to > text.length) {
    throw refusal(`${path} has lines 1-${text.length}, so ${from}-${to} names none.`);
  }
  const all = hashed(text);
  const chosen = all.filter(({ number }) => number >= from && number <= to);
  const [first, last] = [chosen[0], chosen.at(-1)];
  if (!first || !last) throw refusal(`${path} is blank there.`);
  const lines = { count: chosen.length, first: first.hash, all: hashOfAll(chosen) };
  return {
    path,
    from: first.number,
    to: last.number,
    whole: source.from === undefined,
    commit: view.commit,
    tree: view.tree,
    blob: entry.id,
    lines,
    copies: occurrences(lines, all).length,
  };
}

export interface HashedLine {
  readonly number: number;
  readonly hash: string;
}

/** Blank lines and spaces at the ends of lines do not count. Indentation does, since it can change what code means. */
export function hashed(lines: readonly string[]): HashedLine[] {
  return lines.flatMap((line, index) => (line.trim() ? { number: index + 1, hash: digest(line.trimEnd()) } : []));
}

/** Finds each place where a file holds the anchored lines. */
export function occurrences(
  { count, first, all }: Anchor["lines"],
  file: readonly HashedLine[],
): Omit<LineRange, "path">[] {
  const found: Omit<LineRange, "path">[] = [];
  for (let [start, compared] = [0, 0]; start + count <= file.length && compared < MAX_LINES_COMPARED; start++) {
    const [opening, closing] = [file[start], file[start + count - 1]];
    if (opening?.hash !== first || !closing) continue;
    compared += count;
    if (hashOfAll(file.slice(start, start + count)) === all) found.push({ from: opening.number, to: closing.number });
  }
  return found;
}

function hashOfAll(lines: readonly HashedLine[]): string {
  return digest(lines.map(({ hash }) => hash).join());
}

function refusal(message: string): BelayError {
  const next = "Give the file that says so as PATH, or its lines as PATH:FROM-TO.";
  return new BelayError("usage", "invalid_source", message, next);
}
