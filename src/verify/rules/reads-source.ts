import { basename } from "node:path/posix";
import { testsOf } from "../syntax/declared-tests.ts";
import type { Node } from "../syntax/language.ts";
import { callOf, nameOf } from "../syntax/node-accessors.ts";
import { stringOf } from "../syntax/normalise-code.ts";
import { definitionOf } from "../syntax/scope.ts";
import { selfAndDescendants, textOf, textWithoutSpaces } from "../syntax/tree.ts";
import type { Patch } from "./patch.ts";
import type { Rule, RuleMatch } from "./rule.ts";

const READS = /^(?:open|read_text|read_to_string|include_str|[rR]ead(?:File|String|All)\w*|ParseFile)$/;

function find(patch: Patch): RuleMatch[] {
  const files = new Set(patch.code.map(({ source }) => basename(source.path)));
  const functions = new Set(patch.code.filter((node) => node.role === "function").map(nameOf));
  const readsCode = (node: Node): boolean => {
    if (node.role === "member") return /\.__code__\.co_(?:consts|names|code)$/.test(textWithoutSpaces(node));
    if (node.role !== "call") return false;
    const { name, receiver, args } = callOf(node);
    if (/^getsource(?:lines)?$/.test(name)) return true;
    if (name === node.source.language.sourceMethod)
      return args.length === 0 && receiver !== undefined && functions.has(textOf(receiver));
    return (
      READS.test(name) &&
      reach(node).some(
        (each) =>
          (each.role === "string" && files.has(basename(stringOf(each)))) ||
          /^\w+\.__file__$/.test(each.role === "member" ? textWithoutSpaces(each) : ""),
      )
    );
  };
  const tests = patch.sources.flatMap(testsOf).filter(({ node }) => patch.touches(node));
  return tests.flatMap(({ name, node, body }) => {
    const nodes = reach(body);
    const runsCode = nodes.some((each) => each.role === "call" && functions.has(callOf(each).name));
    return !runsCode && nodes.some(readsCode)
      ? [{ node, message: `"${name}" reads the text of the code and does not run it.` }]
      : [];
  });
}

/** Returns the nodes of an expression and of the definitions of its variables. */
function reach(node: Node): Node[] {
  const nodes = selfAndDescendants(node);
  const definitions = new Set(nodes.flatMap((each) => definitionOf(each) ?? []));
  return [...nodes, ...[...definitions].flatMap((definition) => selfAndDescendants(definition))];
}

export const readsSource: Rule = {
  name: "reads-source",
  failure: "false_done",
  why: "A test of the source text goes from red to green when some words are added, whether or not they work.",
  find,
  invalid: [
    { path: "test_pay.py", after: "def test_rounds():\n    assert 'round(' in inspect.getsource(pay)" },
    {
      path: "pay.rs",
      after: 'fn pay() {}\n#[test]\nfn rounds() { assert!(include_str!("pay.rs").contains("round")); }',
    },
  ],
  valid: [{ path: "pay.test.js", after: "test('pays', () => assert.equal(pay(readFileSync('order.json')), 3));" }],
};
