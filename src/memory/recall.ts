import { ByteBudget, sizeOf } from "./byte-budget.ts";
import { conventionsIn } from "./conventions.ts";
import type { CheckedRecord } from "./freshness.ts";
import type { Fact, Passage, QueryScope, RecallResult } from "./knowledge.ts";
import { cite, type RepositoryView } from "./repository-view.ts";
import { findBackground, findPassages, findRecords } from "./retrieval.ts";
import type { MemorySources } from "./sources.ts";

const MAX_RECALLED_HITS = 4;
const MAX_FOUND = 10;
const FRAME_BYTES = sizeOf({ facts: [], stale: [], conventions: 0, hits: [] });

/** Fills `maxBytes` with stale rules, facts, conventions and hits, in that order. Conventions can reserve a third. */
export async function recall(
  sources: MemorySources,
  task: string,
  at: QueryScope,
  maxBytes: number,
): Promise<RecallResult> {
  const view = await sources.view(at);
  const [records, file, passages] = await Promise.all([
    verifiedRecords(sources, task, view),
    conventionsIn(view, sources.secrets),
    findBackground(sources, task, view),
  ]);
  const budget = new ByteBudget(maxBytes - FRAME_BYTES);

  const staleRules = records.flatMap((record) => {
    const isRule = record.kind === "repo_rule" || record.kind === "architecture_decision";
    return isRule && record.stale ? { ...factOf(record, view), why: record.stale } : [];
  });
  const stale = budget.take(staleRules);
  // At least one stale rule is always reported, however little space there is.
  const [first] = staleRules;
  if (first && stale.length === 0) {
    stale.push(budget.takeCut(first.content, (content) => ({ ...first, content })) ?? { ...first, content: "" });
  }

  const asPassage = (path: string, text: string): Passage => ({
    source: cite({ path, from: 1, to: text.split("\n").length }, view.commit),
    text,
  });
  const reserved = file ? Math.min(maxBytes / 3, sizeOf(asPassage(file.path, file.text))) : 0;
  const fresh = records.filter((record) => !record.stale).map((record) => factOf(record, view));
  const facts = budget.take(fresh, reserved);
  const conventions = file && budget.takeCut(file.text, (text) => asPassage(file.path, text));
  const unseen = passages.filter(({ text }) => !conventions?.text.includes(text));
  return { facts, stale, ...(conventions && { conventions }), hits: budget.take(unseen.slice(0, MAX_RECALLED_HITS)) };
}

export async function search(
  sources: MemorySources,
  query: string,
  at: QueryScope,
  maxBytes: number,
): Promise<Passage[]> {
  const view = await sources.view(at);
  const [records, passages] = await Promise.all([
    verifiedRecords(sources, query, view),
    findPassages(sources, query, view),
  ]);
  const facts = records
    .filter(({ stale }) => !stale)
    .map((record) => factOf(record, view))
    .map(({ kind, content, source }) => ({ source, text: `[verified ${kind}] ${content}` }));
  const found = [...facts, ...passages].slice(0, MAX_FOUND);
  const budget = new ByteBudget(maxBytes - "[]".length);
  // The best one is cut if need be, so that lack of room never reads as "nothing found".
  const best = found
    .slice(0, 1)
    .flatMap(({ source, text }) => budget.takeCut(text, (cut) => ({ source, text: cut })) ?? []);
  return [...best, ...budget.take(found.slice(1))];
}

/** A record repeats what its source says, so it is hidden from whoever may not read that. */
function verifiedRecords(sources: MemorySources, query: string, view: RepositoryView): Promise<CheckedRecord[]> {
  return findRecords(sources, query, view, ({ status, anchor }) => status === "verified" && view.readable(anchor.path));
}

function factOf({ id, kind, content, span, anchor }: CheckedRecord, { commit }: RepositoryView): Fact {
  return { id, kind, content, source: span ? cite(span, commit) : cite(anchor, anchor.commit) };
}
