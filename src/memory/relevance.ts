import type { Frequencies } from "../domain/ports/search.ts";
import { candidates, type Ranking } from "./ranking.ts";
import { termsOf } from "./terms.ts";
import { subjectOf, topicsOf } from "./topics.ts";

const MIN_SHARE_OF_SUBJECT = 0.6;
const MIN_SHARE_OF_TEXT = 0.6;
/** About three terms that are each in one chunk of 30. */
const MIN_SHARED_WEIGHT = 3;
const LIST_ITEM = /^(?=[*+-] )/m;
/** A heading belongs to the paragraph below it. */
const PARAGRAPH_END = /(?<!^#.*)\n\n/m;

/**
 * Ranks the passages that a run gets without asking. This is stricter than a search, since a long task shares some
 * words with any page. List items, as in a changelog, are scored one by one, and only the relevant ones are kept.
 */
export function rankByRelevance(task: string): Ranking {
  const [subject, topics] = [subjectOf(task), topicsOf(task)];
  return async (index, collection, accept) => {
    if (subject.length === 0) return [];
    const [ofSubject, ofTask] = [
      await index.frequencies(collection, subject),
      await index.frequencies(collection, topics),
    ];
    const found = [
      ...(await candidates(index, collection, ofSubject, accept)),
      ...(await candidates(index, collection, ofTask, accept)),
    ];
    const distinct = new Map(found.map((chunk) => [`${chunk.key} ${chunk.from} ${chunk.text}`, chunk]));
    const hits = [...distinct.values()].flatMap((chunk) => {
      const items = chunk.text
        .split(LIST_ITEM)
        .map((text) => ({ text, score: relevance(text, subject, topics, ofTask) }))
        .filter(({ score }) => score > 0);
      const text = items.map((item) => item.text).join("");
      return text ? { ...chunk, text: text.trimEnd(), shared: Math.max(...items.map(({ score }) => score)) } : [];
    });
    return hits.sort((a, b) => b.shared - a.shared);
  };
}

/**
 * A text is relevant if one paragraph holds most of the task's subject, or if it mentions the subject and says little
 * that the task does not. The score is the weight of the shared terms, or 0 for an irrelevant text.
 */
function relevance(text: string, subject: readonly string[], topics: readonly string[], counts: Frequencies): number {
  const weight = (terms: readonly string[]): number => terms.reduce((sum, term) => sum + specificity(term, counts), 0);
  const holdsSubject = text
    .split(PARAGRAPH_END)
    .map((paragraph) => heldBy(paragraph, subject))
    .some(
      (held) => held.length >= Math.min(2, subject.length) && weight(held) >= MIN_SHARE_OF_SUBJECT * weight(subject),
    );
  const [ofSubject, shared] = [heldBy(text, subject), heldBy(text, topics)];
  const isWithinTask =
    ofSubject.length > 0 &&
    weight(shared) >= MIN_SHARED_WEIGHT &&
    shared.length >= MIN_SHARE_OF_TEXT * topicsOf(text).length;
  return holdsSubject || isWithinTask ? weight(shared) + weight(ofSubject) : 0;
}

function heldBy(text: string, terms: readonly string[]): string[] {
  const held = new Set(termsOf(text).all);
  return terms.filter((term) => held.has(term));
}

/** Returns 1 for a term in one chunk of 30, and more for a rarer one. An unknown term may be a typo, and gets 1. */
function specificity(term: string, { chunks, holding }: Frequencies): number {
  const count = holding.get(term);
  return count ? Math.log((chunks + 100) / count) / Math.log(30) : 1;
}
