import type { DeclaredTest, Node, ParsedSource } from "./language.ts";
import { annotationsOf, callOf, unwrapExpression } from "./node-accessors.ts";
import { cached, textWithoutSpaces } from "./tree.ts";

export interface Test extends DeclaredTest {
  readonly node: Node;
  /** Nodes outside the body that supply cases or expect an error: `parametrize`, `each`, `should_panic`. */
  readonly cases: readonly Node[];
}

const CASE_ANNOTATION = /^[@#]\[?[\w.:]*(?:parametrize|parameterized|expand|Source|case|should_panic|Test\(expected)/;

export const testsOf = cached((source: ParsedSource): readonly Test[] =>
  source.nodes.flatMap((node) => {
    const test = source.language.test(node);
    if (!test) return [];
    const table = node.parts[0]?.role === "call" ? callOf(node.parts[0]).args : [];
    return [
      {
        ...test,
        node,
        cases: [...table, ...annotationsOf(node).filter((each) => CASE_ANNOTATION.test(textWithoutSpaces(each)))],
      },
    ];
  }),
);

/** A row is an element of a table of cases that has several values of its own. */
export function isRow(node: Node): boolean {
  if (node.parent?.role !== "list" && !/argument/.test(node.parent?.kind ?? "")) return false;
  const row = unwrapExpression(node.role === "pair" ? (node.parts.at(-1) ?? node) : node);
  if (row.role === "call") return /^(?:[Aa]rguments(?:\.of)?|pytest\.param|Case)$/.test(callOf(row).callee);
  return row.role === "list" && row.parts.length > 1 && node.parent?.role === "list";
}

export const rowsIn = (node: Node): Node[] => (isRow(node) ? [node] : node.parts.flatMap(rowsIn));
