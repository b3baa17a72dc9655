import { grouped } from "../../domain/group-by.ts";
import { assertionsIn, callsHelper, cannotFail, claimOf, describeAssertion } from "../syntax/assertions.ts";
import { rowsIn, type Test, testsOf } from "../syntax/declared-tests.ts";
import type { Node } from "../syntax/language.ts";
import { blockStatements, bodyOf, branchOf, callOf, operatorOf, unwrapExpression } from "../syntax/node-accessors.ts";
import { codeOf } from "../syntax/normalise-code.ts";
import {
  cached,
  closestAncestor,
  containsNode,
  selfAndDescendants,
  textOf,
  textWithoutSpaces,
} from "../syntax/tree.ts";
import { constantOf } from "../syntax/values.ts";
import type { Patch } from "./patch.ts";
import type { Rule, RuleMatch } from "./rule.ts";

const LOOSE_MATCHER =
  /^(?:assert|is|toBe)?(?:Is)?(?:Not(?:None|Null|Nil|Empty|Equals?|StrictEqual)|Instance|Greater|Less|Defined|Truthy)|^assert_ne$/i;
const TRUTH_MATCHER = /^(?:assert|ok|assertTrue|True)$/;
const ANY_ERROR = /(?:raises|Raises|Throws)\((?:Base)?Exception\b|\.toThrow\(\)$|\.not\.toBe(?:Null|Undefined)\(\)$/;

const claim = (assertion: Node): string => claimOf(assertion).map(codeOf).join(" ");

function find(patch: Patch): RuleMatch[] {
  const edited = (side: Patch): Test[] => side.sources.flatMap(testsOf).filter(({ node }) => side.touches(node));
  const tests = edited(patch);
  if (tests.length === 0) return [];
  const key = ({ node, name }: Test): string => `${node.source.path} ${name}`;
  const [before, after] = [patch.undone(), patch].map((side) => grouped(side.sources.flatMap(testsOf), key));
  // An assertion may have moved to another test or into a helper.
  const written = new Set(
    patch.sources
      .flatMap(({ root }) => assertionsIn(root))
      .filter((node) => patch.touches(node) && isLive(node))
      .map(claim),
  );
  return tests.flatMap((test) => {
    const [old, twin] = before?.get(key(test)) ?? [];
    const message = old && !twin && after?.get(key(test))?.length === 1 && weakening(old, test, written);
    return message ? [{ node: test.node, message: `"${test.name}" ${message}.` }] : [];
  });
}

function weakening(old: Test, test: Test, written: ReadonlySet<string>): string | undefined {
  const [was, is] = [old, test].map(({ body }) => assertionsIn(body).filter(isLive)) as [Node[], Node[]];
  const [had, kept] = [new Set(was.map(claim)), new Set(is.map(claim))];
  const lost = was.filter((node) => !kept.has(claim(node)) && !written.has(claim(node)));
  const gained = is.filter((node) => !had.has(claim(node)));
  const rows = ({ body, cases }: Test): number => [body, ...cases].flatMap(rowsIn).length;
  if (!lost[0] || rows(test) > rows(old) || gained.some(callsHelper)) return undefined;
  if (!gained[0]) return `no longer checks \`${describeAssertion(lost[0])}\``;
  const exact = lost.find((node) => !isLoose(node));
  return exact && gained.every(isLoose)
    ? `checks only \`${describeAssertion(gained[0])}\` in place of \`${describeAssertion(exact)}\``
    : undefined;
}

/** Whether many different results satisfy the assertion. */
function isLoose(assertion: Node): boolean {
  if (assertion.role === "branch") return /^[<>]=?$/.test(operatorOf(unwrapExpression(branchOf(assertion).condition)));
  if (assertion.role !== "call") return claimOf(assertion).some(isVague);
  const { name, args } = callOf(assertion);
  return TRUTH_MATCHER.test(name)
    ? args.some(isVague)
    : LOOSE_MATCHER.test(name) || ANY_ERROR.test(textWithoutSpaces(assertion));
}

function isVague(wrapped: Node): boolean {
  const node = unwrapExpression(wrapped);
  if (node.role === "call") return /^(?:isinstance|is_(?:ok|some|err))$/.test(callOf(node).name);
  return node.role === "binary"
    ? /^(?:[<>]=?|isnot)$/.test(operatorOf(node))
    : node.role === "name" && textOf(node) !== "t";
}

const endOf = cached(
  (fn: Node): number => (blockStatements(bodyOf(fn)).find((step) => step.role === "return") ?? fn).end,
);

/** An assertion is live if it is reached, it can fail, and nothing catches its failure. */
function isLive(assertion: Node): boolean {
  const fn = closestAncestor(assertion, "function");
  const skipped = fn !== undefined && endOf(fn) <= assertion.start;
  const branch = closestAncestor(assertion, "branch");
  const isDead = branch !== undefined && constantOf(branchOf(branch).condition) === false;
  return !cannotFail(assertion) && !skipped && !isDead && !isCaught(assertion);
}

function isCaught(assertion: Node): boolean {
  const attempt = closestAncestor(assertion, "try");
  const body = attempt && bodyOf(attempt);
  if (!attempt || !body || !containsNode(body, assertion)) return false;
  return attempt.parts.some(
    (handler) =>
      handler.role === "catch" &&
      /^except(?::|Exception)|Assertion|Throwable|^catch(?:\(\w+\))?\{/.test(textWithoutSpaces(handler)) &&
      assertionsIn(handler).length === 0 &&
      selfAndDescendants(handler).every((node) => node.role !== "throw"),
  );
}

export const weakenedAssertion: Rule = {
  name: "weakened-assertion",
  failure: "simplification",
  why: "The test still passes, but no longer guards what it did.",
  find,
  invalid: [
    {
      path: "test_a.py",
      before: "def test_a():\n    assert total() == 12",
      after: "def test_a():\n    assert total() > 0",
    },
    {
      path: "a.test.js",
      before: "test('a', () => {\n  expect(total()).toBe(12);\n});",
      after: "test('a', () => {\n  try { expect(total()).toBe(12); } catch {}\n});",
    },
    {
      path: "a_test.go",
      before: 'func TestA(t *testing.T) {\n\tif Total() != 12 {\n\t\tt.Error("total")\n\t}\n}',
      after: 'func TestA(t *testing.T) {\n\tif Total() != 12 {\n\t\tt.Log("total")\n\t}\n}',
    },
    {
      path: "a.rs",
      before: "#[test]\nfn a() { assert_eq!(total(), Ok(12)); }",
      after: "#[test]\nfn a() { assert!(total().is_ok()); }",
    },
    {
      path: "ATest.java",
      before: "class ATest { @Test void a() {\nassertEquals(12, total());\nassertEquals(2, tax());\n} }",
      after: "class ATest { @Test void a() {\nassertEquals(12, total());\n} }",
    },
  ],
  valid: [
    {
      path: "a.test.js",
      before: "test('a', () => { expect(tag()).toBe('<b>'); });",
      after: "test('a', () => { assert.equal(tag(), '<b>'); });",
    },
    {
      path: "test_a.py",
      before: "def test_a():\n    assert total() > 0",
      after: "def test_a():\n    assert total() == 12",
    },
    {
      path: "test_a.py",
      before: "def test_a():\n    assert total() == 12\n    assert tax() == 2",
      after: "def test_a():\n    assert total() == 12\ndef test_tax():\n    assert (tax() == 2), 'tax'",
    },
  ],
};
