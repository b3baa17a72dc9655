import type { Node, ParsedSource } from "../../syntax/language.ts";
import { assignments, callOf, lastName, unwrapExpression } from "../../syntax/node-accessors.ts";
import { definitionOf } from "../../syntax/scope.ts";
import { cached, is, textOf } from "../../syntax/tree.ts";
import { constantOf, type Value } from "../../syntax/values.ts";
import type { SpecialCase } from "./special-cases.ts";

const LOOKS_UP = /^(?:get\w*|has|contains_?key|find\w*|iter|into_iter|stream|some|items|entries)$/i;

const MAX_CELLS = 5;

/** The expressions that are searched for a value known only at run time. */
const searchedIn = cached((source: ParsedSource): ReadonlyMap<Node | string, Node | undefined> => {
  const searched = new Map<Node | string, Node | undefined>();
  for (const node of source.nodes) {
    const [table, key] = searchOf(node);
    if (!table || (key && constantOf(key) !== undefined)) continue;
    searched.set(
      unwrapExpression(table).role === "name" || unwrapExpression(table).role === "member"
        ? lastName(unwrapExpression(table))
        : unwrapExpression(table),
      key,
    );
  }
  return searched;
});

function searchOf(node: Node): readonly (Node | undefined)[] {
  if (node.role === "index") return node.parts;
  if (node.role === "call")
    return LOOKS_UP.test(callOf(node).name) ? [callOf(node).receiver, callOf(node).args[0]] : [];
  if (node.role !== "loop") return [];
  const head = is(node.parts[0], "rangeClause") ? node.parts[0]?.parts.at(-1) : node.parts.at(-2);
  return [head];
}

/** The entries of a map or a list of rows that the code looks things up in. */
export function entriesOf(node: Node, sources: readonly ParsedSource[]): SpecialCase[] {
  const stored = storedBy(node);
  const table = stored ? definitionOf(stored.table) : node;
  const rows = stored ? [stored.row] : rowsOf(node);
  if (!table || rows.length === 0) return [];
  const handles = stored ? [lastName(stored.table)] : handlesOf(node);
  const search = sources
    .map(searchedIn)
    .flatMap((searched) =>
      handles.filter((handle) => searched.has(handle)).map((handle) => ({ subject: searched.get(handle) })),
    )[0];
  if (!search) return [];
  return rows.flatMap((cells) => {
    const values = cells.map(cellValue);
    const answer = values.at(-1);
    const keys = cells.slice(0, -1).flatMap((cell, index) => {
      const value = values[index];
      return value === undefined ? [] : [{ value, node: cell, subject: search.subject }];
    });
    return cells[0] ? [{ node: cells[0], keys, answers: answer === undefined ? [] : [answer], group: table }] : [];
  });
}

/** A key of a JavaScript object needs no quotes. */
function cellValue(cell: Node): Value | undefined {
  return is(cell, "bareKey") ? textOf(cell) : constantOf(cell);
}

/** Reads `table.put(key, value)` or `table[key] = value`. */
function storedBy(node: Node): { readonly table: Node; readonly row: readonly Node[] } | undefined {
  if (node.role === "call") {
    const { name, receiver, args } = callOf(node);
    return receiver && args.length === 2 && /^(?:put|set|insert)$/.test(name)
      ? { table: receiver, row: args }
      : undefined;
  }
  const [assigned] = node.role === "binding" ? assignments(node) : [];
  const [table, key] = assigned?.target.role === "index" ? assigned.target.parts : [];
  return assigned && table && key ? { table, row: [key, assigned.value] } : undefined;
}

function rowsOf(node: Node): (readonly Node[])[] {
  const call = node.role === "call" ? callOf(node) : undefined;
  if (call?.callee.endsWith("Map.of"))
    return call.args.flatMap((_, index) => (index % 2 ? [] : [call.args.slice(index, index + 2)]));
  const members =
    call?.name === "ofEntries" ? call.args : node.role === "list" && !is(node, "valueList") ? node.parts : [];
  return members
    .map(unwrapExpression)
    .map((row) =>
      row.role === "call" ? callOf(row).args : row.role === "pair" || row.role === "list" ? row.parts : [],
    )
    .filter((cells) => cells.length > 1 && cells.length <= MAX_CELLS);
}

/** Returns what may refer to a table: the expressions around it, and the variable that holds it. */
function handlesOf(node: Node): (Node | string)[] {
  const { parent } = node;
  if (parent?.role === "binding") return [node, ...assignments(parent).map(({ target }) => lastName(target))];
  const endsHere = !parent || parent.role === "block" || (parent.role === "list" && !is(parent, "valueList"));
  return endsHere ? [node] : [node, ...handlesOf(parent)];
}
