import type { Node, ParsedSource } from "./language.ts";
import { blockStatements, branchOf, callOf, functionsIn, operatorOf, unwrapExpression } from "./node-accessors.ts";
import { codeOf } from "./normalise-code.ts";
import { cached, selfAndDescendants, textOf, textWithoutSpaces, tidy } from "./tree.ts";

/** Helpers from other files are known only by their names. */
const HELPER_NAME = /^_?(?:assert|check|expect|verify|ensure|must|want|require)(?:[A-Z_]|$)/;
const MAX_HELPER_DEPTH = 4;

function fails(node: Node): boolean {
  return node.role === "throw" || (node.role === "call" && node.source.language.fails.test(callOf(node).callee));
}

/** Matches an assertion, or an `if` that fails the test, as is usual in Go. */
export function isAssertion(node: Node): boolean {
  if (node.role === "assert") return true;
  if (node.role === "branch") return blockStatements(branchOf(node).consequence).some(fails);
  if (node.role === "statement") return /^expect\(.*\)\.to\.[\w.]+;?$/.test(textWithoutSpaces(node));
  return node.role === "call" && (node.source.language.asserts.test(callOf(node).callee) || fails(node));
}

const helpersIn = cached((source: ParsedSource): ReadonlySet<string> => {
  const bodies = [...functionsIn(source)].map(([name, nodes]) => ({
    name,
    nodes:
      name === "" ? [] : nodes.filter((node) => node.role === "function").flatMap((node) => selfAndDescendants(node)),
  }));
  const helpers = new Set(bodies.filter(({ nodes }) => nodes.some(isAssertion)).map(({ name }) => name));
  for (let depth = 1; depth < MAX_HELPER_DEPTH; depth++) {
    for (const { name, nodes } of bodies) {
      if (nodes.some((node) => node.role === "call" && helpers.has(callOf(node).name))) helpers.add(name);
    }
  }
  return helpers;
});

export function callsHelper(node: Node): boolean {
  if (node.role !== "call" || isAssertion(node)) return false;
  const { name, args, callee } = callOf(node);
  const isOwn = /^(?:self\.|this\.)?\w+!?$/.test(callee);
  if (isOwn && functionsIn(node.source).has(name)) return helpersIn(node.source).has(name);
  const takesTheTest = args[0] !== undefined && textOf(args[0]) === node.source.language.testHandle;
  return takesTheTest || (isOwn && HELPER_NAME.test(name) && callee !== "require");
}

/** The outermost assertions and calls of assertion helpers. */
export function assertionsIn(body: Node): Node[] {
  if (!isAssertion(body) && !callsHelper(body)) return body.parts.flatMap(assertionsIn);
  const alternative = body.role === "branch" ? branchOf(body).alternative : undefined;
  return [body, ...(alternative ? assertionsIn(alternative) : [])];
}

/** Returns the parts that say what is checked, without the failure message. */
export function claimOf(assertion: Node): readonly Node[] {
  if (assertion.role === "assert") return assertion.parts.slice(0, 1);
  if (assertion.role !== "branch") return [assertion];
  const { condition } = branchOf(assertion);
  return assertion.parts.filter((part) => part.start <= condition.start);
}

export function describeAssertion(assertion: Node): string {
  const end = assertion.role === "branch" ? branchOf(assertion).condition.end : assertion.end;
  return tidy(assertion.source.text.slice(assertion.start, end));
}

/** Matches assertions that hold whatever the code does: `assert True`, `assert x or True`, `expect(x).toBe(x)`. */
export function cannotFail(assertion: Node): boolean {
  if (assertion.role === "assert") return assertion.parts.slice(0, 1).some(alwaysHolds);
  if (assertion.role !== "call" || !isAssertion(assertion) || fails(assertion)) return false;
  const { args, receiver, name } = callOf(assertion);
  const [first, second] = [...(receiver?.role === "call" ? callOf(receiver).args : []), ...args];
  if (!first || /not|false|_ne/i.test(name)) return false;
  return second ? isSameValue(first, second) : alwaysHolds(first);
}

function alwaysHolds(wrapped: Node): boolean {
  const node = unwrapExpression(wrapped);
  const [left, right] = node.parts;
  if (node.role !== "binary" || !left || !right) return /^(?:true|1)$/i.test(textWithoutSpaces(node));
  if (/^(?:or|\|\|)$/.test(operatorOf(node))) return alwaysHolds(left) || alwaysHolds(right);
  return /^===?$/.test(operatorOf(node)) && isSameValue(left, right);
}

/** Two equal calls may well give different results. */
function isSameValue(left: Node, right: Node): boolean {
  return codeOf(left) === codeOf(right) && selfAndDescendants(left).every((node) => node.role !== "call");
}
