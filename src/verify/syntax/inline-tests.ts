import type { InlineTestModule, ParsedSource, TextRange } from "./language.ts";
import { cached } from "./tree.ts";

const modulesIn = cached(
  (source: ParsedSource): ReadonlyMap<string, InlineTestModule> => source.language.inlineTests?.(source) ?? new Map(),
);

export const inlineTests = cached((source: ParsedSource): readonly TextRange[] =>
  [...modulesIn(source).values()].flatMap((module) => module.tests),
);

/** Replaces each inline test with the donor's at the same position, so equal tests leave the text unchanged. */
export function swapInlineTests(code: ParsedSource, donor: ParsedSource): string {
  const edits = [...modulesIn(code)].flatMap(([path, { tests, end }]) => {
    const incoming = (modulesIn(donor).get(path)?.tests ?? []).map((span) => donor.text.slice(span.start, span.end));
    const replaced = tests.map((span, index) => ({ ...span, text: incoming[index] ?? "" }));
    return [...replaced, { start: end, end, text: incoming.slice(tests.length).join("") }];
  });
  let [text, cursor] = ["", 0];
  for (const edit of edits.sort((a, b) => a.start - b.start)) {
    text += code.text.slice(cursor, edit.start) + edit.text;
    cursor = edit.end;
  }
  return text + code.text.slice(cursor);
}
