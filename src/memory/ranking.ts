import type { Chunk, Frequencies, Index, SearchCollection, SearchQuery } from "../domain/ports/search.ts";
import { termsOf } from "./terms.ts";

/** Limits for one query: the chunks that the index ranks, the terms used, and the chunks that are then read. */
const MAX_MATCHES = 5000;
const MAX_TERMS = 24;
const MAX_CANDIDATES = 40;
/** A short commit message must not pass on one word of a long task. */
const MIN_LENGTH = 6;

interface Hit extends Chunk {
  readonly key: string;
  /** How much of the query the chunk holds. Unlike a rank, this can be compared between collections. */
  readonly shared: number;
}

/** Finds matching chunks in one collection, best first. */
export type Ranking = (index: Index, collection: SearchCollection, accept: SearchQuery["accept"]) => Promise<Hit[]>;

/** Fetches the candidate chunks for the terms in `frequencies`. */
export function candidates(
  index: Index,
  collection: SearchCollection,
  frequencies: Frequencies,
  accept: SearchQuery["accept"],
): ReturnType<Index["find"]> {
  return index.find(collection, { ...narrowest(frequencies), accept, limit: MAX_CANDIDATES });
}

/** The chunks of documents or history that are about the query, the best first. */
export async function rank(
  index: Index,
  collection: SearchCollection,
  terms: readonly string[],
  accept: SearchQuery["accept"],
): Promise<Hit[]> {
  const frequencies = await index.frequencies(collection, terms);
  const weight = (some: readonly string[]): number => some.reduce((sum, term) => sum + rarity(term, frequencies), 0);
  const found = await candidates(index, collection, frequencies, accept);
  const asked = weight(terms);
  const hits = found.flatMap((chunk) => {
    const { shared, length } = overlap(terms, chunk.text);
    const needed = Math.min(asked / 2, Math.sqrt(Math.min(asked, Math.max(length, MIN_LENGTH)) / 2));
    return weight(shared) >= needed ? { ...chunk, shared: shared.length, score: weight(shared) } : [];
  });
  return hits.sort((a, b) => b.score - a.score);
}

/**
 * Returns the ids of all matching records, best first. Missing a rule costs more than missing a page, so the threshold
 * is lower, there is no limit, and a term counts in full however many records hold it.
 */
export async function rankRecords(
  index: Index,
  terms: readonly string[],
  accept: SearchQuery["accept"],
): Promise<string[]> {
  const { chunks, holding } = await index.frequencies("memory", terms);
  const anyOf = terms.filter((term) => holding.get(term));
  const found = await index.find("memory", { anyOf, rankBy: [], accept, limit: chunks });
  const relevant = found.filter(({ text }) => {
    const { shared, length } = overlap(anyOf, text);
    return shared.length >= Math.sqrt(Math.min(terms.length, length) / 3);
  });
  return relevant.map(({ key }) => key);
}

/** Longer texts share more words by chance, so the thresholds above rise with the length of the shorter text. */
function overlap(terms: readonly string[], text: string): { shared: string[]; length: number } {
  const { all, key } = termsOf(text);
  const held = new Set(all);
  return { shared: terms.filter((term) => held.has(term)), length: key.size };
}

/** Returns 1 for a term in at most one chunk of 30, and near 0 for one in all. The added 100 smooths small indexes. */
function rarity(term: string, { chunks, holding }: Frequencies): number {
  return Math.min(1, Math.log((chunks + 100) / (holding.get(term) ?? 0)) / Math.log(30));
}

/** The rarest terms choose the candidates, which bounds the time whatever the size of the index. */
function narrowest({ holding }: Frequencies): Pick<SearchQuery, "anyOf" | "rankBy"> {
  const rarestFirst = [...holding].filter(([, count]) => count > 0).sort(([, a], [, b]) => a - b);
  const [anyOf, rankBy]: [string[], string[]] = [[], []];
  let matches = 0;
  for (const [term, count] of rarestFirst.slice(0, MAX_TERMS)) {
    matches += count;
    (anyOf.length === 0 || matches <= MAX_MATCHES ? anyOf : rankBy).push(term);
  }
  return { anyOf, rankBy };
}
