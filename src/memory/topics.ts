import { termsOf } from "./terms.ts";

/** Words that any task or commit may use, whatever it is about. */
const GENERIC =
  termsOf(`add allow bad behavior behaviour break broken bug cause change correct correctly describe ensure
  error expected fail failure feature fix handle improve incorrect incorrectly issue new problem properly regression
  remove report request result return summary support task update work wrong`).key;
const REFERENCE = /https?:\/\/\S+|\bv?\d+(?:\.\d+)+|(?:#|\b(?:issue|pr))\d+/gi;
const MIN_TERMS = 2;
const MAX_TERMS = 16;

/** The terms of a text, without generic words, links, versions and ticket numbers. */
export function topicsOf(text: string): string[] {
  return [...termsOf(text.replace(REFERENCE, " ")).key].filter((term) => !GENERIC.has(term));
}

/** What a task is about: the topics of its title or first sentence, and of the next ones if that says too little. */
export function subjectOf(task: string): string[] {
  const terms = new Set<string>();
  for (const sentence of task.replace(/```[\s\S]*?```/g, " ").split(/\n|(?<=[.!?]) (?=\p{Lu})|。/u)) {
    for (const term of topicsOf(sentence)) terms.add(term);
    if (terms.size >= MIN_TERMS) break;
  }
  return [...terms].slice(0, MAX_TERMS);
}
