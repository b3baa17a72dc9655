import { grouped } from "../../domain/group-by.ts";
import type { DoctestSyntax } from "../syntax/language.ts";
import { LANGUAGES } from "../syntax/languages/languages.ts";

/**
 * Returns `code` with the doctests of `tests`. They are swapped only for an item that has the same number in both
 * versions. Any others show up as added or lost tests.
 */
export function withExamplesOf(path: string, code: string, tests: string): string {
  const syntax = LANGUAGES.flatMap(({ doctests }) => doctests ?? []).find(({ files }) => files.test(path));
  if (!syntax) return code;
  const [ours, theirs] = [examplesIn(code, syntax), examplesIn(tests, syntax)];
  const swaps = new Map<number, string | undefined>();
  for (const [item, examples] of ours) {
    const others = theirs.get(item);
    if (others?.length !== examples.length) continue;
    for (const [place, { index }] of examples.entries()) swaps.set(index, others[place]?.[0]);
  }
  return code.replace(syntax.example, (example, index: number) => swaps.get(index) ?? example);
}

function examplesIn(text: string, { example, item, precedesItem }: DoctestSyntax): Map<string, RegExpExecArray[]> {
  const examples = [...text.matchAll(example)];
  const items = examples.length > 0 ? [...text.matchAll(item)] : [];
  return grouped(examples, (match) => {
    const owner = precedesItem
      ? items.find(({ index }) => index > match.index && !match[0].startsWith("//!"))
      : items.findLast(({ index }) => index < match.index);
    return owner?.[1] ?? "";
  });
}
