import type { Node, ParsedSource } from "./language.ts";
import { annotationsOf, bodyOf, nameOf } from "./shapes.ts";
import { cached, squeezed } from "./tree.ts";

/** From the end of the code before it, so that its attributes and comments come along. */
interface TextRange {
  readonly start: number;
  readonly end: number;
}

interface Module {
  readonly tests: readonly TextRange[];
  /** Where one more item can go. */
  readonly end: number;
}

const ONLY_IN_TESTS = /^#\[cfg\((?:all\((?:[^()]*,)?)?test[,)]/;

function isTestItem(item: Node): boolean {
  const marked = annotationsOf(item).some((each) => ONLY_IN_TESTS.test(squeezed(each)));
  return marked || item.source.language.test(item) !== undefined;
}

/** The modules of a Rust file by path, each with the items that only a test build compiles. */
const modulesIn = cached((source: ParsedSource): ReadonlyMap<string, Module> => {
  const modules = new Map<string, Module>();
  const visit = (container: Node, path: string): void => {
    const tests: TextRange[] = [];
    let end = container.parent ? container.start + 1 : 0;
    for (const item of container.children) {
      if (item.role === "comment" && /^\/[/*]!/.test(squeezed(item))) end = item.end;
      if (item.role === "comment" || item.kind === "attribute_item" || /^[{}]$/.test(item.kind)) continue;
      const body = item.kind === "mod_item" ? bodyOf(item) : undefined;
      if (isTestItem(item)) tests.push({ start: end, end: item.end });
      else if (body) visit(body, `${path}::${nameOf(item)}`);
      end = item.end;
    }
    modules.set(path, { tests, end });
  };
  if (source.language.grammar === "rust") visit(source.root, "");
  return modules;
});

export const inlineTests = cached((source: ParsedSource): readonly TextRange[] =>
  [...modulesIn(source).values()].flatMap((module) => module.tests),
);

/** Each test item gives its place to the other file's next one, so that equal tests give back the same text. */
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
