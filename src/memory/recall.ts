import { conventionsIn } from "./conventions.ts";
import type { Judged } from "./freshness.ts";
import type { Fact, Passage, Recollection, Viewpoint } from "./knowledge.ts";
import type { MemorySources } from "./project.ts";
import { findBackground, findPassages, findRecords } from "./retrieval.ts";
import { ByteBudget, sizeOf } from "./room.ts";
import { cite, type RepositoryView } from "./view.ts";

const MAX_RECALLED_HITS = 4;
const MAX_FOUND = 10;
const FRAME_BYTES = sizeOf({ facts: [], stale: [], conventions: 0, hits: [] });

/** Room goes to what is stale, then to facts, conventions and hits. Facts leave the conventions up to a third. */
export async function recall(
  project: MemorySources,
  task: string,
  at: Viewpoint,
  maxBytes: number,
): Promise<Recollection> {
  const view = await project.view(at);
  const [records, file, passages] = await Promise.all([
    verifiedRecords(project, task, view),
    conventionsIn(view, project.secrets),
    findBackground(project, task, view),
  ]);
  const room = new ByteBudget(maxBytes - FRAME_BYTES);

  const doubted = records.flatMap((record) => {
    const binds = record.kind === "repo_rule" || record.kind === "architecture_decision";
    return binds && record.stale ? { ...factOf(record, view), why: record.stale } : [];
  });
  const stale = room.take(doubted);
  // Lack of room must never let a run pass a stale rule.
  const [first] = doubted;
  if (first && stale.length === 0) {
    stale.push(room.takeCut(first.content, (content) => ({ ...first, content })) ?? { ...first, content: "" });
  }

  const asPassage = (path: string, text: string): Passage => ({
    source: cite({ path, from: 1, to: text.split("\n").length }, view.commit),
    text,
  });
  const reserved = file ? Math.min(maxBytes / 3, sizeOf(asPassage(file.path, file.text))) : 0;
  const fresh = records.filter((record) => !record.stale).map((record) => factOf(record, view));
  const facts = room.take(fresh, reserved);
  const conventions = file && room.takeCut(file.text, (text) => asPassage(file.path, text));
  const news = passages.filter(({ text }) => !conventions?.text.includes(text));
  return { facts, stale, ...(conventions && { conventions }), hits: room.take(news.slice(0, MAX_RECALLED_HITS)) };
}

export async function search(
  project: MemorySources,
  query: string,
  at: Viewpoint,
  maxBytes: number,
): Promise<Passage[]> {
  const view = await project.view(at);
  const [records, passages] = await Promise.all([
    verifiedRecords(project, query, view),
    findPassages(project, query, view),
  ]);
  const facts = records
    .filter(({ stale }) => !stale)
    .map((record) => factOf(record, view))
    .map(({ kind, content, source }) => ({ source, text: `[verified ${kind}] ${content}` }));
  const found = [...facts, ...passages].slice(0, MAX_FOUND);
  const room = new ByteBudget(maxBytes - "[]".length);
  // The best one is cut if need be, so that lack of room never reads as "nothing found".
  const best = found
    .slice(0, 1)
    .flatMap(({ source, text }) => room.takeCut(text, (cut) => ({ source, text: cut })) ?? []);
  return [...best, ...room.take(found.slice(1))];
}

/** A record repeats what its source says, so it is hidden from whoever may not read that. */
function verifiedRecords(project: MemorySources, query: string, view: RepositoryView): Promise<Judged[]> {
  return findRecords(project, query, view, ({ status, anchor }) => status === "verified" && view.readable(anchor.path));
}

function factOf({ id, kind, content, span, anchor }: Judged, { commit }: RepositoryView): Fact {
  return { id, kind, content, source: span ? cite(span, commit) : cite(anchor, anchor.commit) };
}
