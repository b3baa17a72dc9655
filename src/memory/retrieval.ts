import type { Index, IndexedChunk, SearchCollection } from "../domain/ports/search.ts";
import { chunksOf, linesOf } from "./chunks.ts";
import type { Document } from "./documents.ts";
import { type CheckedRecord, checkFreshness } from "./freshness.ts";
import type { Passage } from "./knowledge.ts";
import type { StoredRecord } from "./ledger.ts";
import { type Ranking, rank, rankRecords } from "./ranking.ts";
import { rankByRelevance } from "./relevance.ts";
import { cite, type RepositoryView } from "./repository-view.ts";
import type { MemorySources } from "./sources.ts";
import { termsOf } from "./terms.ts";

/** How much new text one call indexes. A larger repository is taken in over several, from its root downwards. */
const MAX_NEW_BYTES = 2 * 2 ** 20;
/** Other branches' documents stay in the index until they outnumber both this and the tree's own. */
const MAX_SPARE = 500;
const MAX_FROM_HISTORY = 3;

/** The `wanted` records that are about the query or whose source it names, the best first. */
export async function findRecords(
  sources: MemorySources,
  query: string,
  view: RepositoryView,
  wanted: (record: StoredRecord) => boolean,
): Promise<CheckedRecord[]> {
  const records = new Map([...(await sources.ledger.read())].filter(([, record]) => wanted(record)));
  if (records.size === 0) return [];
  const ranked = await sources.search.withIndex(async (index) => {
    const held = await index.keys("memory");
    const added = [...records.values()].filter(({ id }) => !held.has(id));
    const asChunks = (text: string): IndexedChunk[] => [{ from: 1, to: 1, text, terms: termsOf(text).all }];
    await index.add("memory", new Map(added.map(({ id, content }) => [id, asChunks(content)])));
    return rankRecords(index, [...termsOf(query).key], (id) => records.has(id));
  });
  const named = [...records.values()].filter(({ anchor }) => mentions(query, anchor.path));
  const found = new Set([...ranked.flatMap((id) => records.get(id) ?? []), ...named]);
  return checkFreshness([...found], view, sources.clock.now());
}

function mentions(text: string, path: string): boolean {
  for (let at = text.indexOf(path); at >= 0; at = text.indexOf(path, at + 1)) {
    if (!/[\w-]/.test(text.charAt(at - 1) + text.charAt(at + path.length))) return true;
  }
  return false;
}

/** The passages of documents and history that are about the query, the best first. */
export async function findPassages(sources: MemorySources, query: string, view: RepositoryView): Promise<Passage[]> {
  const terms = [...termsOf(query).key];
  if (terms.length === 0) return [];
  return passagesBy((index, collection, accept) => rank(index, collection, terms, accept), sources, view);
}

/** Finds the passages that are relevant enough to give to a run without being asked, best first. */
export function findBackground(sources: MemorySources, task: string, view: RepositoryView): Promise<Passage[]> {
  return passagesBy(rankByRelevance(task), sources, view);
}

async function passagesBy(ranking: Ranking, sources: MemorySources, view: RepositoryView): Promise<Passage[]> {
  const [documents, past] = await Promise.all([sources.documents(view.tree), sources.past(view.commit)]);
  const pathOf = (blob: string): string | undefined => documents.get(blob)?.paths.find((path) => view.readable(path));

  const hits = await sources.search.withIndex(async (index) => {
    const unread = await missing(index, "docs", documents);
    await index.add("docs", await readSome(unread, view, sources.secrets));
    const unindexed = await missing(index, "history", past);
    await index.add(
      "history",
      new Map(unindexed.map(([id, { text }]) => [id, chunksOf(text.split("\n"), sources.secrets)])),
    );

    const inDocuments = await ranking(index, "docs", (blob) => pathOf(blob) !== undefined);
    const inHistory = await ranking(index, "history", (id) => past.has(id));
    return [
      ...inDocuments.map((hit) => ({ ...hit, source: cite({ ...hit, path: pathOf(hit.key) ?? "" }, view.commit) })),
      ...inHistory.slice(0, MAX_FROM_HISTORY).map((hit) => ({ ...hit, source: past.get(hit.key)?.source ?? "" })),
    ];
  });
  return hits
    .sort((a, b) => b.shared - a.shared)
    .filter(({ text }, place) => hits.findIndex((other) => other.text === text) === place)
    .map(({ source, text }) => ({ source, text }));
}

/** Returns the `wanted` entries that are not indexed yet, and prunes unwanted ones once they have piled up. */
async function missing<T>(
  index: Index,
  collection: SearchCollection,
  wanted: ReadonlyMap<string, T>,
): Promise<[string, T][]> {
  const held = await index.keys(collection);
  const spare = [...held].filter((key) => !wanted.has(key));
  if (spare.length > Math.max(MAX_SPARE, wanted.size)) await index.remove(collection, spare);
  return [...wanted].filter(([key]) => !held.has(key));
}

async function readSome(
  unread: readonly [string, Document][],
  view: RepositoryView,
  secrets: readonly string[],
): Promise<Map<string, IndexedChunk[]>> {
  const blobs = new Map<string, string>();
  let total = 0;
  for (const [blob, { paths, bytes }] of unread) {
    const path = paths.find((each) => view.readable(each));
    if (path === undefined) continue;
    total += bytes;
    if (total > MAX_NEW_BYTES) break;
    blobs.set(path, blob);
  }
  const contents = await view.repository.read(view.tree, [...blobs.keys()]);
  return new Map(
    [...contents].map(([path, content]) => [blobs.get(path) ?? "", chunksOf(linesOf(content) ?? [], secrets)]),
  );
}
