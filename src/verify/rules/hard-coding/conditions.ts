import type { Node } from "../../syntax/language.ts";
import {
  blockStatements,
  bodyOf,
  callOf,
  functionsIn,
  operatorOf,
  resultOf,
  unwrapExpression,
} from "../../syntax/node-accessors.ts";
import { definitionOf } from "../../syntax/scope.ts";
import { is, textWithoutSpaces } from "../../syntax/tree.ts";
import { constantOf, isList, type Value } from "../../syntax/values.ts";

/** A constant that a condition compares its subject with. */
export interface Key {
  readonly value: Value;
  /** Where the constant is written. */
  readonly node: Node;
  readonly subject: Node | undefined;
  /** The subject need only contain it. */
  readonly isPart?: boolean;
}

/** The alternatives under which a condition holds. Each lists the keys that must all match. */
export type Alternatives = readonly (readonly Key[])[];

const UNCONSTRAINED: Alternatives = [[]];
const MAX_ALTERNATIVES = 64;
const MAX_HOPS = 2;

export function alternativesOf(wrapped: Node, holds = true, hops = 0): Alternatives {
  const node = unwrapExpression(wrapped);
  const next = (inner: Node | undefined, truth = holds): Alternatives =>
    inner ? alternativesOf(inner, truth, hops) : UNCONSTRAINED;
  const follow = (inner: Node | undefined): Alternatives =>
    inner && hops < MAX_HOPS ? alternativesOf(inner, holds, hops + 1) : UNCONSTRAINED;
  const [left, right] = node.parts;
  if (is(node, "patternTest") && left) return holds ? alternativesOfPattern(left, right) : UNCONSTRAINED;
  if (node.role === "unary") return /^(?:!|not)$/.test(operatorOf(node)) ? next(left, !holds) : UNCONSTRAINED;
  if (node.role === "call") return (holds && alternativesOfCall(node)) || follow(predicateOf(node));
  if (node.role !== "binary" || !left || !right) return follow(definitionOf(node));
  const operator = operatorOf(node);
  if (/^(?:and|&&|or|\|\|)$/.test(operator)) {
    const [first, second] = [next(left), next(right)];
    return /and|&&/.test(operator) === holds ? both(first, second) : [...first, ...second].slice(0, MAX_ALTERNATIVES);
  }
  if (/^(?:!==?|notin|isnot)$/.test(operator) === holds) return UNCONSTRAINED;
  if (/^(?:[!=]==?|is(?:not)?)$/.test(operator)) return compared(left, right);
  if (/in$/.test(operator)) return contained(right, left);
  return /^<=?$/.test(operator) ? nearly(unwrapExpression(left), right) : UNCONSTRAINED;
}

export function both(first: Alternatives, second: Alternatives): Alternatives {
  return first.flatMap((one) => second.map((other) => [...one, ...other])).slice(0, MAX_ALTERNATIVES);
}

export function alternativesOfPattern(wrapped: Node, subject: Node | undefined): Alternatives {
  const node = unwrapExpression(wrapped);
  if (node.role === "options")
    return node.parts.flatMap((part) => alternativesOfPattern(part, subject)).slice(0, MAX_ALTERNATIVES);
  const subjects = subject && unwrapExpression(subject).role === "list" ? unwrapExpression(subject).parts : [];
  const isSplit = node.role === "list" && (subjects.length === node.parts.length || constantOf(node) === undefined);
  if (isSplit)
    return node.parts
      .map((part, index) => alternativesOfPattern(part, subjects[index] ?? subject))
      .reduce(both, UNCONSTRAINED);
  const value = constantOf(node);
  return value === undefined ? UNCONSTRAINED : [[{ value, node: definitionOf(node) ?? node, subject }]];
}

function compared(left: Node, right: Node): Alternatives {
  const [first, second] = [unwrapExpression(left), unwrapExpression(right)];
  const isCompareTo = first.role === "call" && /^(?:compareTo|Cmp)$/.test(callOf(first).name);
  if (isCompareTo) return alternativesOfCall(first) ?? UNCONSTRAINED;
  return constantOf(first) === undefined ? alternativesOfPattern(second, first) : alternativesOfPattern(first, second);
}

function contained(whole: Node, part: Node): Alternatives {
  const [members, value] = [constantOf(whole), constantOf(part)];
  const node = definitionOf(unwrapExpression(whole)) ?? whole;
  if (isList(members))
    return members.slice(0, MAX_ALTERNATIVES).map((member) => [{ value: member, node, subject: part }]);
  return value === undefined
    ? UNCONSTRAINED
    : [[{ value, node: definitionOf(part) ?? part, subject: whole, isPart: true }]];
}

/** Reads a comparison such as `abs(x - 12.5) < 1e-9`. */
function nearly(distance: Node, tolerance: Node): Alternatives {
  if (distance.role !== "call" || !/^f?abs$/i.test(callOf(distance).name) || Number(constantOf(tolerance)) > 0.5)
    return UNCONSTRAINED;
  const { args, receiver } = callOf(distance);
  const [left, right] = unwrapExpression(args[0] ?? receiver ?? distance).parts;
  return left && right ? compared(left, right) : UNCONSTRAINED;
}

function alternativesOfCall(node: Node): Alternatives | undefined {
  const { name, receiver, args } = callOf(node);
  const [first, second] = args.length > 1 ? args : [receiver, args[0]];
  if (!first || !second) return undefined;
  if (name === "matches" && !receiver)
    return orPatternsIn(second).flatMap((each) => alternativesOfPattern(each, first));
  if (/equal|^eq(?:_|$)|^(?:is|isclose|compareTo|Cmp)$/i.test(name)) return compared(first, second);
  return /^(?:includes|contains|has|(?:starts|ends)_?with|Has(?:Prefix|Suffix))$/i.test(name)
    ? contained(first, second)
    : undefined;
}

/** A macro's `a | b` is read as an expression. */
function orPatternsIn(node: Node): Node[] {
  return node.role === "binary" && operatorOf(node) === "|" ? node.parts.flatMap(orPatternsIn) : [node];
}

/** Returns the expression of the called function, if it is a one-liner in the same file. */
function predicateOf(call: Node): Node | undefined {
  const [fn] = /^(?:\w+\.)?\w+\(/.test(textWithoutSpaces(call))
    ? (functionsIn(call.source).get(callOf(call).name) ?? [])
    : [];
  const [only, ...rest] = blockStatements(fn && bodyOf(fn));
  return only && rest.length === 0 ? resultOf(only) : undefined;
}
