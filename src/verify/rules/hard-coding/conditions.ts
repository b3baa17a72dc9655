import type { Node } from "../../syntax/language.ts";
import { definitionOf } from "../../syntax/scope.ts";
import { bare, bodyOf, callOf, functionsIn, operatorOf, resultOf, stepsOf } from "../../syntax/shapes.ts";
import { is, squeezed } from "../../syntax/tree.ts";
import { constantOf, isList, type Value } from "../../syntax/values.ts";

/** A constant that something must equal. */
export interface Key {
  readonly value: Value;
  /** Where the constant is written. */
  readonly node: Node;
  readonly subject: Node | undefined;
  /** The subject need only contain it. */
  readonly isPart?: boolean;
}

/** The ways in which a condition can hold, each with the keys that it needs all at once. */
export type Ways = readonly (readonly Key[])[];

const ANYHOW: Ways = [[]];
const MAX_WAYS = 64;
const MAX_HOPS = 2;

export function waysOf(wrapped: Node, holds = true, hops = 0): Ways {
  const node = bare(wrapped);
  const next = (inner: Node | undefined, truth = holds): Ways => (inner ? waysOf(inner, truth, hops) : ANYHOW);
  const follow = (inner: Node | undefined): Ways =>
    inner && hops < MAX_HOPS ? waysOf(inner, holds, hops + 1) : ANYHOW;
  const [left, right] = node.parts;
  if (is(node, "patternTest") && left) return holds ? waysOfPattern(left, right) : ANYHOW;
  if (node.role === "unary") return /^(?:!|not)$/.test(operatorOf(node)) ? next(left, !holds) : ANYHOW;
  if (node.role === "call") return (holds && waysOfCall(node)) || follow(predicateOf(node));
  if (node.role !== "binary" || !left || !right) return follow(definitionOf(node));
  const operator = operatorOf(node);
  if (/^(?:and|&&|or|\|\|)$/.test(operator)) {
    const [first, second] = [next(left), next(right)];
    return /and|&&/.test(operator) === holds ? both(first, second) : [...first, ...second].slice(0, MAX_WAYS);
  }
  if (/^(?:!==?|notin|isnot)$/.test(operator) === holds) return ANYHOW;
  if (/^(?:[!=]==?|is(?:not)?)$/.test(operator)) return compared(left, right);
  if (/in$/.test(operator)) return contained(right, left);
  return /^<=?$/.test(operator) ? nearly(bare(left), right) : ANYHOW;
}

export function both(first: Ways, second: Ways): Ways {
  return first.flatMap((one) => second.map((other) => [...one, ...other])).slice(0, MAX_WAYS);
}

export function waysOfPattern(wrapped: Node, subject: Node | undefined): Ways {
  const node = bare(wrapped);
  if (node.role === "options") return node.parts.flatMap((part) => waysOfPattern(part, subject)).slice(0, MAX_WAYS);
  const subjects = subject && bare(subject).role === "list" ? bare(subject).parts : [];
  const isSplit = node.role === "list" && (subjects.length === node.parts.length || constantOf(node) === undefined);
  if (isSplit)
    return node.parts.map((part, index) => waysOfPattern(part, subjects[index] ?? subject)).reduce(both, ANYHOW);
  const value = constantOf(node);
  return value === undefined ? ANYHOW : [[{ value, node: definitionOf(node) ?? node, subject }]];
}

function compared(left: Node, right: Node): Ways {
  const [first, second] = [bare(left), bare(right)];
  const isCompareTo = first.role === "call" && /^(?:compareTo|Cmp)$/.test(callOf(first).name);
  if (isCompareTo) return waysOfCall(first) ?? ANYHOW;
  return constantOf(first) === undefined ? waysOfPattern(second, first) : waysOfPattern(first, second);
}

function contained(whole: Node, part: Node): Ways {
  const [members, value] = [constantOf(whole), constantOf(part)];
  const node = definitionOf(bare(whole)) ?? whole;
  if (isList(members)) return members.slice(0, MAX_WAYS).map((member) => [{ value: member, node, subject: part }]);
  return value === undefined ? ANYHOW : [[{ value, node: definitionOf(part) ?? part, subject: whole, isPart: true }]];
}

/** `abs(x - 12.5) < 1e-9` */
function nearly(distance: Node, tolerance: Node): Ways {
  if (distance.role !== "call" || !/^f?abs$/i.test(callOf(distance).name) || Number(constantOf(tolerance)) > 0.5)
    return ANYHOW;
  const { args, receiver } = callOf(distance);
  const [left, right] = bare(args[0] ?? receiver ?? distance).parts;
  return left && right ? compared(left, right) : ANYHOW;
}

function waysOfCall(node: Node): Ways | undefined {
  const { name, receiver, args } = callOf(node);
  const [first, second] = args.length > 1 ? args : [receiver, args[0]];
  if (!first || !second) return undefined;
  if (name === "matches" && !receiver) return alternativesIn(second).flatMap((each) => waysOfPattern(each, first));
  if (/equal|^eq(?:_|$)|^(?:is|isclose|compareTo|Cmp)$/i.test(name)) return compared(first, second);
  return /^(?:includes|contains|has|(?:starts|ends)_?with|Has(?:Prefix|Suffix))$/i.test(name)
    ? contained(first, second)
    : undefined;
}

/** A macro's `a | b` is read as an expression. */
function alternativesIn(node: Node): Node[] {
  return node.role === "binary" && operatorOf(node) === "|" ? node.parts.flatMap(alternativesIn) : [node];
}

/** The expression of a one-line function in the same file. */
function predicateOf(call: Node): Node | undefined {
  const [fn] = /^(?:\w+\.)?\w+\(/.test(squeezed(call)) ? (functionsIn(call.source).get(callOf(call).name) ?? []) : [];
  const [only, ...rest] = stepsOf(fn && bodyOf(fn));
  return only && rest.length === 0 ? resultOf(only) : undefined;
}
