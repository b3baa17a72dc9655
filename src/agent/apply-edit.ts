import { isUtf8 } from "node:buffer";

type Edited = { readonly content: Buffer; readonly region: string } | { readonly problem: string };

const CONTEXT_LINES = 3;
const MAX_SHOWN_LINES = 40;
const MAX_SHOWN_COLUMNS = 300;
const MAX_LISTED_MATCHES = 10;
const SPACES_PER_TAB = 4;

/** This file works on latin1 strings, one character per byte, so that invalid UTF-8 passes through unchanged. */
const bytesOf = (text: string): string => Buffer.from(text).toString("latin1");
const textOf = (bytes: string): string => Buffer.from(bytes, "latin1").toString();

const BOM = bytesOf("\uFEFF");
const PLAIN = { "'": "‘’‚‛", '"': "“”„‟", "-": "‐‑‒–—―−", " ": "\u00A0\u202F", "\n": ["\r\n"] };
const FOLDS = new Map(Object.entries(PLAIN).flatMap(([plain, forms]) => [...forms].map((f) => [bytesOf(f), plain])));
const fold = (ignored: string): string => FOLDS.get(ignored) ?? "";

const TRAILING_SPACE = "(?<![ \t])[ \t]+(?=\r?\n|$)";
const INDENTATION = "(?<=^|\n)[ \t]+";

/** What each matching attempt ignores, strictest first. All ignore line endings, which a model cannot see. */
const ATTEMPTS = [
  ["\r\n"],
  ["\r\n", TRAILING_SPACE],
  ["\r\n", TRAILING_SPACE, INDENTATION],
  [...FOLDS.keys(), TRAILING_SPACE, INDENTATION],
].map((parts) => new RegExp(parts.join("|"), "g"));

/** Replaces the only match of `oldText` and keeps every other byte. A `problem` is a message for the model. */
export function applyEdit(original: Buffer, oldText: string, newText: string): Edited {
  const whole = original.toString("latin1");
  const file = withoutBom(whole);
  const [before, after] = [oldText, newText].map((text) => withoutBom(bytesOf(text)).replaceAll("\r\n", "\n"));
  if (!before || after === undefined) {
    return { problem: "old_text is empty. Quote the text to replace, or use write_file for a whole file." };
  }
  for (const ignored of ATTEMPTS) {
    const { matches, lines } = search(file, before, ignored);
    const [match] = matches;
    if (!match) continue;
    if (matches.length > 1) return { problem: ambiguity(lines) };
    const start = origin(file, ignored, match.start, /^[ \t]/.test(before));
    const end = origin(file, ignored, match.end, true);
    const head = file.slice(0, start);
    const passage = rewrite(file, { start, end }, before, after);
    const edited = head + passage + file.slice(end);
    if (edited === file) return { problem: "The edit changes nothing: the file already reads as new_text does." };
    const bom = whole.slice(0, whole.length - file.length);
    const first = lineCount(head) - 1;
    const region = excerpt(edited, first, first + lineCount(passage.replace(/\n$/, "")));
    return { content: Buffer.from(bom + edited, "latin1"), region };
  }
  if (oldText.includes("\uFFFD") && !isUtf8(original)) {
    return { problem: "The file is not UTF-8, and \uFFFD stands for bytes that cannot be quoted. Edit around them." };
  }
  return { problem: `old_text is not in the file. ${nearest(file, before)}` };
}

interface ByteRange {
  readonly start: number;
  readonly end: number;
}

const withoutBom = (bytes: string): string => (bytes.startsWith(BOM) ? bytes.slice(BOM.length) : bytes);
const lineCount = (text: string): number => text.split("\n").length;
const indentOf = (line: string): string => /^[ \t]*/.exec(line)?.[0] ?? "";
const isBlank = (line: string): boolean => !/[^ \t\r\n]/.test(line);

/** The returned ranges are offsets into the file after the ignored parts are folded away. */
function search(file: string, wanted: string, ignored: RegExp): { matches: ByteRange[]; lines: number[] } {
  const loose = ignored !== ATTEMPTS[0];
  if (loose && isBlank(wanted)) return { matches: [], lines: [] };
  const needle = wanted.replace(ignored, fold);
  const haystack = file.replace(ignored, fold) + (loose && !file.endsWith("\n") ? "\n" : "");
  // Space may be overlooked only at the edge of a line: "a " must not match in "ab".
  const startsLine = indentOf(wanted) !== "" && indentOf(needle) === "";
  const endsLine = /[ \t]$/.test(wanted) && !/[ \t]$/.test(needle);
  const matches: ByteRange[] = [];
  for (let start = haystack.indexOf(needle); start >= 0; start = haystack.indexOf(needle, start + 1)) {
    const end = start + needle.length;
    if (startsLine && start > 0 && haystack[start - 1] !== "\n" && needle[0] !== "\n") continue;
    if (endsLine && haystack[end] !== "\n") continue;
    if (matches.push({ start, end }) > MAX_LISTED_MATCHES) break;
  }
  return { matches, lines: matches.map(({ start }) => lineCount(haystack.slice(0, start))) };
}

/** Maps an offset in the folded file back to the real file, before or after any space that was dropped there. */
function origin(file: string, ignored: RegExp, position: number, beforeSpace: boolean): number {
  let shift = 0;
  for (const { 0: found, index } of file.matchAll(ignored)) {
    const kept = fold(found).length;
    if (index - shift + (beforeSpace ? 1 : kept) > position) break;
    shift += found.length - kept;
  }
  return Math.min(position + shift, file.length);
}

/** Builds the replacement. Unchanged lines at either end keep the file's own bytes. */
function rewrite(file: string, { start, end }: ByteRange, before: string, after: string): string {
  const found = file.slice(start, end).split(/(?<=\n)/);
  const atBareEnd = before.endsWith("\n") && file[end - 1] !== "\n";
  const linesOf = (text: string): string[] => (atBareEnd ? text.replace(/\n$/, "") : text).split(/(?<=\n)/);
  const [old, fresh] = [linesOf(before), linesOf(after)];
  const shared = old.length === found.length ? Math.min(old.length, fresh.length) : 0;
  let [head, tail] = [0, 0];
  while (head < shared && old[head] === fresh[head]) head++;
  while (head + tail < shared && old.at(-1 - tail) === fresh.at(-1 - tail)) tail++;

  const lineStart = start === 0 ? 0 : file.lastIndexOf("\n", start - 1) + 1;
  const lead = file.slice(lineStart, start);
  const levels = old.flatMap((line, at) => {
    const actual = (at === 0 ? lead : "") + (found[at] ?? "");
    return isBlank(line) ? [] : [{ at, quoted: indentOf(line), actual: indentOf(actual) }];
  });
  const shifted = old.some((line, at) => !isBlank(line) && indentOf(line) !== indentOf(found[at] ?? ""));
  const reindent = indenter(levels, /^\t/m.test(file));
  const lineEnd = file.indexOf("\n", start);
  const ending = file[(lineEnd < 0 ? lineStart - 1 : lineEnd) - 1] === "\r" ? "\r\n" : "\n";
  const changed = fresh.slice(head, fresh.length - tail).map((line, offset) => {
    const at = head + offset;
    const placed = !shifted || isBlank(line) || (at === 0 && lead !== "");
    return (placed ? line : reindent(line, at)).replace("\n", ending);
  });
  return [...found.slice(0, head), ...changed, ...found.slice(found.length - tail)].join("");
}

/** How a line of the passage was indented by the model, and how it is in the file. */
interface IndentLevel {
  readonly at: number;
  readonly quoted: string;
  readonly actual: string;
}

/** A new line is indented like the nearest line that the model quoted at its depth, or else in proportion. */
function indenter(levels: readonly IndentLevel[], fileHasTabs: boolean): (line: string, at: number) => string {
  const [deep, ...rest] = levels.toSorted((a, b) => b.quoted.length - a.quoted.length);
  if (!deep) return (line) => line;
  const unit = deep.actual[0] ?? (fileHasTabs ? "\t" : " ");
  const shallow = rest.find((l) => l.quoted.length < deep.quoted.length && l.actual.length < deep.actual.length);
  const ratio = shallow && (deep.actual.length - shallow.actual.length) / (deep.quoted.length - shallow.quoted.length);
  const width = (indent: string): number => (indent[0] === "\t" ? SPACES_PER_TAB : 1);
  return (line, at) => {
    const indent = indentOf(line);
    const distance = (l: IndentLevel): number =>
      Math.abs(l.quoted.length - indent.length) - 1 / (2 + Math.abs(l.at - at));
    const { quoted, actual } = levels.reduce((best, level) => (distance(level) < distance(best) ? level : best));
    const extra = (indent.length - quoted.length) * (ratio ?? width(indent || quoted) / width(unit));
    const placed = extra < 0 ? actual.slice(0, Math.floor(extra)) : actual + unit.repeat(Math.ceil(extra));
    return placed + line.slice(indent.length);
  };
}

function ambiguity(lines: readonly number[]): string {
  const listed = [...new Set(lines.slice(0, MAX_LISTED_MATCHES))].join(", ");
  const count = lines.length > MAX_LISTED_MATCHES ? `more than ${MAX_LISTED_MATCHES}` : lines.length;
  return `old_text matches ${count} places (lines ${listed}). Quote more of the lines around the one that you mean.`;
}

/** Quotes the passage that shares the most words with `wanted`. It is only shown, never edited on a guess. */
function nearest(file: string, wanted: string): string {
  const wordsOf = (text: string): string[] => [...new Set(text.match(/[\w\x80-\xff]+/g))];
  const words = new Set(wordsOf(wanted));
  const height = lineCount(wanted.replace(/\n$/, ""));
  const scores = file.split("\n").map((line) => {
    const all = wordsOf(line);
    return all.filter((word) => words.has(word)).length ** 2 / (all.length || 1);
  });
  let [sum, best, end] = [0, 0, 0];
  for (const [at, score] of scores.entries()) {
    sum += score - (scores[at - height] ?? 0);
    if (sum > best) [best, end] = [sum, at + 1];
  }
  if (best === 0) return "Read the file again and quote it exactly.";
  const first = Math.max(0, end - height);
  return `The nearest passage, around line ${first + 1}, reads:\n${excerpt(file, first, end)}`;
}

/** Quotes lines `first` up to `end`, counted from 0, with context. They are not numbered, so a model can copy them. */
function excerpt(file: string, first: number, end: number): string {
  const all = file.replace(/\r?\n$/, "").split(/\r?\n/);
  const lines = all.slice(Math.max(0, first - CONTEXT_LINES), end + CONTEXT_LINES).map(textOf);
  const surplus = lines.length - MAX_SHOWN_LINES;
  if (surplus > 1) lines.splice(MAX_SHOWN_LINES / 2, surplus, `[${surplus} lines not shown]`);
  return lines.map((line) => line.slice(0, MAX_SHOWN_COLUMNS) + (line[MAX_SHOWN_COLUMNS] ? "[…]" : "")).join("\n");
}
