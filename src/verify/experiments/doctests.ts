import { grouped } from "../../domain/groups.ts";

/** The examples of one language's documentation, and how to tell which item each belongs to. */
interface Dialect {
  readonly files: RegExp;
  readonly example: RegExp;
  readonly item: RegExp;
  /** Whether documentation stands before its item or inside it. */
  readonly precedesItem: boolean;
}

const DIALECTS: readonly Dialect[] = [
  {
    files: /\.rs$/,
    example: /\/\/[/!] *```.*\n(?:[ \t]*\/\/[/!].*\n)*?[ \t]*\/\/[/!] *```/g,
    item: /^[ \t]*(?:\w+(?:\(\w+\))? )*(?:fn|struct|enum|trait|mod|type|macro_rules!) (\w+)/gm,
    precedesItem: true,
  },
  {
    files: /\.(?:py|rst|txt|md)$/,
    example: /(?<=^[ \t]*)>>> (?:(?!"""|'''|```|\n\s*(?:\n|"""|'''|```))[\s\S])*/gm,
    item: /^[ \t]*(?:async def|def|class) (\w+)/gm,
    precedesItem: false,
  },
];

/**
 * The text `code` with the documentation examples of `tests`, which runners execute although they lie in the source.
 * Only examples of an item that has as many in both versions change places; the others show as added or lost tests.
 */
export function withExamplesOf(path: string, code: string, tests: string): string {
  const dialect = DIALECTS.find(({ files }) => files.test(path));
  if (!dialect) return code;
  const [ours, theirs] = [examplesIn(code, dialect), examplesIn(tests, dialect)];
  const swaps = new Map<number, string | undefined>();
  for (const [item, examples] of ours) {
    const others = theirs.get(item);
    if (others?.length !== examples.length) continue;
    for (const [place, { index }] of examples.entries()) swaps.set(index, others[place]?.[0]);
  }
  return code.replace(dialect.example, (example, index: number) => swaps.get(index) ?? example);
}

function examplesIn(text: string, { example, item, precedesItem }: Dialect): Map<string, RegExpExecArray[]> {
  const examples = [...text.matchAll(example)];
  const items = examples.length > 0 ? [...text.matchAll(item)] : [];
  return grouped(examples, (match) => {
    const owner = precedesItem
      ? items.find(({ index }) => index > match.index && !match[0].startsWith("//!"))
      : items.findLast(({ index }) => index < match.index);
    return owner?.[1] ?? "";
  });
}
