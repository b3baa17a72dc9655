import { STOP_CHARACTERS, STOP_WORDS } from "./stop-words.ts";

const MAX_TERM_LENGTH = 40;
/** Without a stemmer for the language, the start of a word stands for all its forms. */
const FOREIGN_STEM_LENGTH = 5;

const WORD = /[\p{L}\p{N}\p{M}]+/gu;
const UNSPACED =
  /(\p{sc=Han}+|[\p{sc=Katakana}ー]+|\p{sc=Hiragana}+|\p{sc=Hangul}+|[\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]+)/u;
const CJK = /^[\p{sc=Han}\p{sc=Katakana}ー\p{sc=Hiragana}\p{sc=Hangul}]/u;
const CAMEL_CASE_BOUNDARY = /(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})/u;

interface SearchTerms {
  /** Every term that the text is indexed by, with repeats. */
  readonly all: readonly string[];
  /** The significant terms, which are used when the text is a query. */
  readonly key: ReadonlySet<string>;
}

/** Splits a text into search terms. Case, accents, width and inflection are ignored, and punctuation separates. */
export function termsOf(text: string): SearchTerms {
  const plain = text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f\u00ad]/g, "")
    .normalize("NFC");
  const all: string[] = [];
  const key = new Set<string>();
  for (const word of plain.match(WORD) ?? []) {
    for (const run of /^\w+$/.test(word) ? [word] : word.split(UNSPACED)) {
      const [strong, weak] = CJK.test(run) ? pairsIn(run) : stemsIn(run);
      for (const term of strong) key.add(term);
      for (const term of strong.concat(weak)) all.push(term);
    }
  }
  return { all, key: key.size > 0 ? key : new Set(all) };
}

type StrongAndWeak = [string[], string[]];

function stemsIn(run: string): StrongAndWeak {
  if (/^[A-Z]?[a-z\d]*$/.test(run)) return [stemOf(run), []];
  if (UNSPACED.test(run)) return [dictionaryWords(run), []];
  const parts = run.split(CAMEL_CASE_BOUNDARY);
  if (parts.length === 1) return [stemOf(run), []];
  // `taxRate` is about tax and rates, while `GitHub` is one name.
  return /^\p{Ll}/u.test(run) ? [parts.flatMap(stemOf), stemOf(run)] : [stemOf(run), parts.flatMap(stemOf)];
}

function stemOf(word: string): string[] {
  const lower = word.toLowerCase();
  if (lower.length < 2 || lower.length > MAX_TERM_LENGTH || STOP_WORDS.has(lower)) return [];
  if (!/^\w+$/.test(lower)) return [[...lower].slice(0, FOREIGN_STEM_LENGTH).join("")];
  const stem = lower
    .replace(/(?<=..[^su])s$/, "")
    .replace(/(?<=...)(?:(?<=([bgmnprt]))\1)?(?:ing|ed)$/, "")
    .replace(/(?<=...)e$/, "")
    .replace(/(?<=..)y$/, "i");
  return [stem];
}

/** Chinese, Japanese and Korean are indexed by pairs of characters, which finds a word wherever it begins. */
function pairsIn(run: string): StrongAndWeak {
  // Beside other words, hiragana is grammar.
  if (/^\p{sc=Hiragana}/u.test(run)) return [[], pairs(run)];
  const strong = run.split(STOP_CHARACTERS).flatMap(pairs);
  return [strong.filter((pair) => !STOP_WORDS.has(pair)), /^\p{sc=Katakana}/u.test(run) ? [] : [...run]];
}

function pairs(run: string): string[] {
  const characters = [...run];
  return characters.length < 2 ? characters : characters.slice(1).map((next, index) => characters[index] + next);
}

let segmenter: Intl.Segmenter | undefined;

/** Thai and its neighbours have no spaces, and too few letters for a pair to mean anything. */
function dictionaryWords(run: string): string[] {
  segmenter ??= new Intl.Segmenter("th", { granularity: "word" });
  return Array.from(segmenter.segment(run), ({ segment }) => segment).filter((word) => !STOP_WORDS.has(word));
}
