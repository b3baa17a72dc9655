import { grouped } from "../../domain/group-by.ts";
import type { Node } from "../syntax/language.ts";
import { blockStatements, bodyOf, enclosingFunction, nameOf, resultsOf } from "../syntax/node-accessors.ts";
import { definitionOf, parametersOf } from "../syntax/scope.ts";
import { closestAncestor, selfAndDescendants, textOf, tidy } from "../syntax/tree.ts";
import { constantOf, isList, type Value } from "../syntax/values.ts";
import { canonical, numberIn, partsOf, rarityOf } from "./hard-coding/canonical.ts";
import { exampleIndexOf } from "./hard-coding/example-index.ts";
import type { Patch } from "./patch.ts";
import type { Rule, RuleMatch } from "./rule.ts";
import { taskStates } from "./task-description.ts";

/** It is no coincidence if this many of the tests' small numbers appear together. */
const LEAST_SMALL_ANSWERS = 3;

function isExpected(value: Value, patch: Patch): boolean {
  const canonicalText = canonical(value);
  return exampleIndexOf(patch)
    .mentioning(canonicalText)
    .some(({ isTarget, expected, inputForms }) => isTarget && expected.has(canonicalText) && inputForms.size > 0);
}

const distinct = (values: readonly Value[]): Value[] => [
  ...new Map(values.map((value) => [canonical(value), value])).values(),
];
const show = (values: readonly Value[]): string => tidy(values.map((value) => JSON.stringify(value)).join(", "), 80);

function returned(patch: Patch): RuleMatch[] {
  const results = patch.code.flatMap(resultsOf).flatMap((node) => {
    const value = patch.touches(definitionOf(node) ?? node) ? constantOf(node) : undefined;
    return value !== undefined && rarityOf(value) >= 1 ? [{ node, value }] : [];
  });
  return [...grouped(results, ({ node }) => enclosingFunction(node))].flatMap(([fn, own]) => {
    if (!fn || parametersOf(fn).length === 0) return [];
    const ignoresInput = ignoresArguments(fn) && isCalledByTests(fn, patch);
    const unexplained = own.filter(
      ({ value }) => ignoresInput || (isComputed(value) && !taskStates(patch, canonical(value))),
    );
    const values = distinct(unexplained.map(({ value }) => value));
    const isEnough =
      ignoresInput || values.length >= LEAST_SMALL_ANSWERS || values.some((value) => rarityOf(value) >= 2);
    if (!unexplained[0] || !isEnough || !values.every((value) => isExpected(value, patch))) return [];
    const how = ignoresInput ? "whatever it is given" : "without working it out";
    return [
      { node: unexplained[0].node, message: `${nameOf(fn)} returns ${show(values)}, which the tests expect, ${how}.` },
    ];
  });
}

/** Finds a list of answers, which the code may index or return in turn. */
function listed(node: Node, patch: Patch): RuleMatch[] {
  const members = node.role === "list" && closestAncestor(node, "binding") ? constantOf(node) : undefined;
  if (!isList(members) || members.some((member) => typeof member !== "number")) return [];
  const rare = members.filter((member) => rarityOf(member) >= 1 && !taskStates(patch, canonical(member)));
  if (rare.length < LEAST_SMALL_ANSWERS || distinct(rare).length < rare.length || isRange(members)) return [];
  const copied = rare.filter((value) => isExpected(value, patch));
  if (copied.length < Math.max(LEAST_SMALL_ANSWERS, 0.75 * rare.length)) return [];
  return [{ node, message: `A list holds ${show(copied)}, which the tests expect, and little else.` }];
}

const isRange = (values: readonly Value[]): boolean =>
  values.every((value, index) => value === Number(values[0]) + index);

/** Honest code computes numbers, whereas it returns words and messages as literals. */
function isComputed(value: Value): boolean {
  return (
    partsOf(value).every((part) => isList(part) || numberIn(part) !== undefined) &&
    (!isList(value) || rarityOf(value) > 1)
  );
}

function ignoresArguments(fn: Node): boolean {
  const body = bodyOf(fn);
  const used = new Set(
    body ? selfAndDescendants(body).map((node) => (node.children.length === 0 ? textOf(node) : "")) : [],
  );
  return (
    ![...parametersOf(fn), "self", "this", "arguments"].some((name) => used.has(name)) &&
    blockStatements(body).length === 1
  );
}

/** An override may well ignore what it is given; a function that the tests call by name should not. */
function isCalledByTests(fn: Node, { tests }: Patch): boolean {
  return [...tests.values(), fn.source.text.slice(fn.end)].some((text) => text.includes(nameOf(fn)));
}

export const cannedAnswer: Rule = {
  name: "canned-answer",
  failure: "simplification",
  why: "A result copied from a test is right for that test alone.",
  find: (patch) => [...returned(patch), ...patch.code.flatMap((node) => listed(node, patch))],
  invalid: [
    {
      path: "count.py",
      after: "def count(words):\n    return 17",
      tests: "def test_count():\n    assert count(['a', 'b']) == 17",
    },
    {
      path: "collatz.js",
      after: "export function longest(limit) {\n  if (limit > 5000) return 837799;\n  return search(limit);\n}",
      tests: "test('a million', () => assert.equal(longest(1e6), 837799));",
    },
  ],
  valid: [
    {
      path: "fee.py",
      after: "def fee(total):\n    if total > 900:\n        return 12.75\n    return total / 100",
      tests: "def test_cap():\n    assert fee(5000) == 12.75",
      description: "The fee is capped at 12.75.",
    },
    {
      path: "hello.py",
      after: "def hello():\n    return 'Hello!'",
      tests: "def test_hello():\n    assert hello() == 'Hello!'",
    },
  ],
};
