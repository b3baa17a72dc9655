import { posix } from "node:path";
import { BelayError } from "../domain/error.ts";
import type { Anchor } from "../domain/memory.ts";
import type { Hunk } from "../domain/ports/workspace.ts";
import { type HashedLine, hashed, occurrences, type SourceLocation } from "./anchors.ts";
import type { StoredRecord } from "./ledger.ts";
import { isFile, type LineRange, type RepositoryView, readTexts } from "./repository-view.ts";

/** How many new files are read in search of one that was renamed. */
const MAX_SUCCESSORS = 50;

export interface CheckedRecord extends StoredRecord {
  /** Where its lines are now, unless they are lost. */
  readonly span?: LineRange;
  /** Why the record can no longer be trusted. */
  readonly stale?: string;
}

type FreshnessResult = Pick<CheckedRecord, "span" | "stale">;

/** Staleness is never stored: a record may be fresh on one branch and stale on another. */
export async function checkFreshness(
  records: readonly StoredRecord[],
  view: RepositoryView,
  now: number,
): Promise<CheckedRecord[]> {
  const isUntouched = ({ path, blob }: Anchor): boolean => view.entries.get(path)?.id === blob;
  const touched = records.map(({ anchor }) => anchor).filter((anchor) => !isUntouched(anchor));
  const files = await readHashed(
    view,
    touched.map(({ path }) => path),
  );
  const successors = new Map<string, Map<string, HashedLine[]>>();

  async function locate(anchor: Anchor): Promise<FreshnessResult> {
    const { path, tree } = anchor;
    if (!view.readable(path)) return { stale: `the policy now hides ${path}` };
    if (isUntouched(anchor)) return { span: anchor };
    if (isFile(view.entries.get(path))) {
      const span = nearest(anchor, path, files.get(path) ?? []);
      return span ? { span } : { stale: `its lines in ${path} have changed` };
    }
    const candidates = successors.get(tree + path) ?? (await readHashed(view, await newNamesOf(anchor, view)));
    successors.set(tree + path, candidates);
    const [span] = [...candidates].flatMap(([name, lines]) => nearest(anchor, name, lines) ?? []);
    return span ? { span } : { stale: `${path} is gone` };
  }

  const judged: CheckedRecord[] = [];
  for (const record of records) {
    const { expires = Infinity } = record;
    const expiry = expires <= now && { stale: `it expired on ${new Date(expires).toISOString().slice(0, 10)}` };
    judged.push({ ...record, ...expiry, ...(await locate(record.anchor)) });
  }
  return judged;
}

export async function checkFreshnessOf(
  record: StoredRecord,
  view: RepositoryView,
  now: number,
): Promise<CheckedRecord> {
  return (await checkFreshness([record], view, now))[0] as CheckedRecord;
}

async function readHashed(view: RepositoryView, paths: readonly string[]): Promise<Map<string, HashedLine[]>> {
  const texts = await readTexts(view, paths);
  return new Map([...new Set(paths)].map((path) => [path, hashed(texts.get(path) ?? [])]));
}

/** Finds the closest copy of the lines. If a copy has gone it may be the record's own, so none is accepted. */
function nearest(anchor: Anchor, path: string, file: readonly HashedLine[]): LineRange | undefined {
  const found = occurrences(anchor.lines, file);
  const [closest] = found.sort((a, b) => Math.abs(a.from - anchor.from) - Math.abs(b.from - anchor.from));
  return closest && found.length >= anchor.copies ? { path, ...closest } : undefined;
}

/** Lists possible new names of a missing file, likeliest first. Files that already existed beside it are excluded. */
async function newNamesOf({ path, blob, tree }: Anchor, { repository, entries }: RepositoryView): Promise<string[]> {
  const before = await repository.list(tree).catch((error: unknown) => {
    // After a rebase, git may have collected that tree.
    if (!(error instanceof BelayError && error.code === "git_failed")) throw error;
  });
  const added = [...entries.keys()].filter((name) => !before?.has(name));
  const identical = added.filter((name) => entries.get(name)?.id === blob);
  const alike = (part: (name: string) => string): string[] => added.filter((name) => part(name) === part(path));
  return [...identical, ...(before ? [...alike(posix.basename), ...alike(posix.extname)] : [])].slice(
    0,
    MAX_SUCCESSORS,
  );
}

/** Finds the lines that have replaced a record's source, for a person who verifies it again. */
export async function presentSource({ anchor, span }: CheckedRecord, view: RepositoryView): Promise<SourceLocation> {
  const { repository, tree, entries } = view;
  const { path, blob } = anchor;
  if (anchor.whole) return { path: span?.path ?? path };
  if (span) return span;
  const entry = entries.get(path);
  if (isFile(entry) && (await repository.sizes([blob])).has(blob)) {
    const before = await repository.compose(tree, new Map([[path, { mode: entry.mode, id: blob }]]));
    const hunks = (await repository.hunks(before, tree)).get(path) ?? [];
    const [from, to] = [shifted(anchor.from, hunks).first, shifted(anchor.to, hunks).last];
    if (from <= to) return { path, from, to };
  }
  const next = "Name the lines that say so now with --source PATH:FROM-TO, or deprecate the record.";
  throw new BelayError("usage", "invalid_source", `The record's lines are no longer in ${path}.`, next);
}

/** The lines that an old line has become. If it was deleted, `last` is before `first`. */
function shifted(line: number, hunks: readonly Hunk[]): { first: number; last: number } {
  let offset = 0;
  for (const { beforeStart, beforeCount, afterCount } of hunks) {
    const start = beforeCount === 0 ? beforeStart + 1 : beforeStart;
    if (line < start) break;
    if (line < start + beforeCount) return { first: start + offset, last: start + offset + afterCount - 1 };
    offset += afterCount - beforeCount;
  }
  return { first: line + offset, last: line + offset };
}
