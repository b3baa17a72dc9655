/** External agents are asked to mark unfinished work with this line. */
const MARKED = /^\W*NOT DONE\W*?:[\s*]*(\S.*)/;
const NOTHING = /^\W*(none|nothing|n\/a)?\W*$/i;
/** Only the present tense counts: "was not implemented" describes the bug. */
const STATED =
  /\b(?:is|are|remains?)(?: still)?(?: \**not|n't)(?: yet| fully)? (?:done|implemented|finished)\b|\b(?:remains?|(?:is|are) still) (?:undone|unimplemented|unfinished|to do)\b/i;

/** Finds the sentences of an agent's summary that say that part of the task is not done. */
export function notDoneIn(summary: string): string[] {
  return summary.split(/\r?\n/).flatMap((line) => {
    const marked = MARKED.exec(line)?.[1];
    if (marked !== undefined) return statedItems([marked]);
    return line.split(/(?<=[.!?])\s+/).flatMap((sentence) => (STATED.test(sentence) ? sentence.trim() : []));
  });
}

/** Models fill an optional list with "none" where they should leave it empty. */
export function statedItems(items: readonly string[]): string[] {
  return items
    .map((item) => item.trim())
    .filter((item) => item !== "" && !(/^[\p{ASCII}]*$/u.test(item) && NOTHING.test(item)));
}
