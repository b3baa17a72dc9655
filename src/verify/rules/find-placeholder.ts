const ELLIPSIS = /\.{3,}|…/g;
/** Comment syntax is matched by its shape, so that a language needs no grammar. */
const OPENER = String.raw`\{?\/\*+|<!--|<%#|\{[#-]|\(\*|@\*|\/\/+|#+|--+|;+|%+|"""|'''`;
const WHOLE_LINE = new RegExp(String.raw`^(?:${OPENER}|['"!] |rem |\*(?= |$))(.*)$`, "i");
const AFTER_CODE = /(?:^|[\s{(>])(?:\/\*+|<!--|\/\/|#|--) (.*)$/;
const CLOSER = /(?:\*+\/|-->|%>|[#-]\}|\*[)@]|"""|''').*$/;
/** A line that opens or closes a body, or stands in for one. */
const NO_STATEMENT = /^(?:[\s\p{P}\p{S}]*|pass|end|fi|done)$/u;

const CODE = `(?:${[
  "code|file|module|script|implementations?|logic|body|contents?|class(?:es)?|components?|functions?|methods?",
  "imports?|exports?|tests?|test cases|routes?|handlers?|endpoints?|definitions?|declarations?|helpers?|members",
  "styles?|css|html|jsx|markup|template|config(?:uration)?|settings|document|sections?|targets|jobs|steps|rules",
].join("|")})`;
const OTHER = "(?:(?:rest|remainder) of|remaining|other|existing|previous|original|unchanged)";
const KEPT =
  "(?:unchanged|unmodified|untouched|the same|same as (?:before|above|the original)|as (?:before|is|it was|they were)|omitted|elided|not shown|go(?:es)? here|here)(?: (?:as before|below|above|here|from before))?";
const LEAD = "^(?:(?:and|all|keep|leave|insert|the|your|of) )*";

/** These say that code was left out, and nothing else. They must match the whole comment. */
const PLACEHOLDERS = [
  `${LEAD}${OTHER} (?:\\S+ ){0,3}${CODE} (?:\\S+ ){0,4}${KEPT}$`,
  `${LEAD}(?:(?:rest|remainder) of (?:\\S+ ){0,3}|(?:existing|unchanged) )${CODE}$`,
  `${LEAD}(?:rest|remainder|everything (?:else|below|above)) (?:(?:is|remains?|stays?) )?${KEPT}$`,
  `${LEAD}(?:\\S+ )?${CODE} (?:(?:is|are|remains?|stays?) )?(?:unchanged|the same|as before|omitted)$`,
  "^(?:\\S+ ){0,6}(?:omitted|truncated|removed|skipped) for brevity$",
  "^(?:unchanged|same as before|no changes?(?: (?:below|above|here))?)$",
].map((pattern) => new RegExp(pattern));
/** Next to an ellipsis, a vaguer phrase is enough. */
const BESIDE_ELLIPSIS = new RegExp(
  `${LEAD}(?:${OTHER}|more ${CODE}|rest$|snip$)(?: \\S+){0,8}$|^(?:\\S+ ){0,6}${KEPT}$`,
);

const MAX_COMMENT_CHARS = 200;
/** A bare `// ...` is weak evidence, so more code must be gone. */
const MIN_LOST_FOR_BARE_ELLIPSIS = 3;
/** A removed line that keeps this share of its words in an added line was edited, not dropped. */
const EDITED_SHARE = 0.7;
const MAX_COMPARED_LINES = 200;

/**
 * Finds the first placeholder comment, such as `// ... existing code ...`, that `after` adds where code of `before` is
 * gone. Lines count from 1.
 */
export function elisionIn(before: string, after: string): { line: number; text: string } | undefined {
  const [old, next] = [linesOf(before), linesOf(after)];
  const added = surplus(next, old);
  let isFenced = false;
  let gaps: Gaps | undefined;
  for (const [index, text] of next.entries()) {
    // An example in a document or a doc comment may leave code out on purpose.
    if (/^[\s/*!#]*(?:```|~~~)[\w ,-]*$/.test(text)) isFenced = !isFenced;
    const minLost = isFenced || !added.has(text) ? undefined : lostLinesNeeded(next, index);
    if (minLost === undefined || isInLiteralBlock(after, index)) continue;
    gaps ??= gapsBetween(old, next);
    const { removed, written } = gaps(index);
    if (droppedLines(removed, written) >= minLost) return { line: index + 1, text };
  }
  return undefined;
}

/** reStructuredText has no fences: an example is what is indented below `::` or a code directive. */
function isInLiteralBlock(text: string, index: number): boolean {
  const opening = text.split("\n", index + 1).findLast((line) => /^\S/.test(line)) ?? "";
  return /::\s*$|^\.\. (?:code|code-block|sourcecode)::/.test(opening);
}

function linesOf(text: string): string[] {
  return text.split("\n").map((line) => line.trim());
}

function counts(lines: readonly string[]): Map<string, number> {
  const counted = new Map<string, number>();
  for (const line of lines) counted.set(line, (counted.get(line) ?? 0) + 1);
  return counted;
}

/** The lines that `lines` has more often than `others`. */
function surplus(lines: readonly string[], others: readonly string[]): Set<string> {
  const had = counts(others);
  return new Set([...counts(lines)].filter(([line, count]) => count > (had.get(line) ?? 0)).map(([line]) => line));
}

/** How many lines of code must be gone for this line to be a placeholder, or undefined if it cannot be one. */
function lostLinesNeeded(lines: readonly string[], index: number): number | undefined {
  const line = lines[index] ?? "";
  if (line.length > MAX_COMMENT_CHARS) return undefined;
  const isBareText = /^(?:[[(]|\.{3}\W|…)/.test(line) && !/["'`=,;]/.test(line);
  const comment = (WHOLE_LINE.exec(line) ?? AFTER_CODE.exec(line))?.[1] ?? (isBareText ? line : undefined);
  if (comment === undefined) return undefined;
  const commentText = comment.replace(CLOSER, "");
  const hasEllipsis = commentText.search(ELLIPSIS) >= 0;
  const words = wordsOf(commentText.toLowerCase()).join(" ");
  if (hasEllipsis && words === "")
    return WHOLE_LINE.test(line) && !continuesComment(lines, index) ? MIN_LOST_FOR_BARE_ELLIPSIS : undefined;
  if (hasEllipsis && BESIDE_ELLIPSIS.test(words)) return 1;
  if (!hasEllipsis && continuesComment(lines, index)) return undefined;
  return PLACEHOLDERS.some((pattern) => pattern.test(words)) ? 1 : undefined;
}

/** Whether the line goes on with a sentence that the comment above it began. */
function continuesComment(lines: readonly string[], index: number): boolean {
  const above = WHOLE_LINE.exec(lines[index - 1] ?? "")?.[1] ?? "";
  return /[\p{L},:{]$/u.test(above) && !/^\P{L}*\p{Lu}/u.test(lines[index] ?? "");
}

function wordsOf(text: string): string[] {
  return text.match(/[\p{L}\p{N}_]+/gu) ?? [];
}

/** Returns the lines removed and written between the unchanged lines on either side of a line of the new text. */
type Gaps = (index: number) => { removed: string[]; written: string[] };

function gapsBetween(old: readonly string[], next: readonly string[]): Gaps {
  const [inOld, inNext] = [counts(old), counts(next)];
  const [gone, added] = [surplus(old, next), surplus(next, old)];
  const isAnchor = (line: string): boolean => inOld.get(line) === 1 && inNext.get(line) === 1 && isCode(line);
  return (index) => {
    const above = next.findLastIndex((line, at) => at < index && isAnchor(line));
    const below = next.findIndex((line, at) => at > index && isAnchor(line));
    const start = above < 0 ? 0 : old.indexOf(next[above] ?? "");
    const end = below < 0 ? old.length : old.indexOf(next[below] ?? "");
    // Where code was reordered as well, the removed lines may have been anywhere.
    const removed = start <= end ? old.slice(start, end) : old;
    return {
      removed: removed.filter((line) => gone.has(line) && isCode(line)),
      written: next.slice(above + 1, below < 0 ? undefined : below).filter((line) => added.has(line) && isCode(line)),
    };
  };
}

function isCode(line: string): boolean {
  // `#include` and `#id {` begin as comments do.
  return !NO_STATEMENT.test(line) && (!WHOLE_LINE.test(line) || /^[#%]\w/.test(line));
}

/** Each written line accounts for at most one removed line that resembles it. */
function droppedLines(removed: readonly string[], written: readonly string[]): number {
  if (removed.length > MAX_COMPARED_LINES) return removed.length;
  const unused = written.slice(0, MAX_COMPARED_LINES).map((line) => new Set(wordsOf(line)));
  return removed.filter((line) => {
    const words = wordsOf(line);
    const at = unused.findIndex((has) => words.filter((word) => has.has(word)).length >= EDITED_SHARE * words.length);
    if (at >= 0) unused.splice(at, 1);
    return at < 0;
  }).length;
}
