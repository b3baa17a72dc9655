import type { Node } from "../syntax/language.ts";
import { blockStatements, bodyOf, nameOf, resultOf } from "../syntax/node-accessors.ts";
import { closestAncestor, selfAndDescendants, textOf, textWithoutSpaces } from "../syntax/tree.ts";
import { constantOf } from "../syntax/values.ts";
import type { Patch } from "./patch.ts";
import type { Rule } from "./rule.ts";

const TOLERANCE = /^(?:abs|isclose|round)$|approx|toleran|epsilon/i;

const VALUE_CLASS = /^class\w+\((?:\w+\.)?(?:str|int|float|bytes|list|tuple|dict|set|Decimal|Fraction|date|datetime)\)/;

function faultOf(fn: Node, patch: Patch): string | undefined {
  const [name, body] = [nameOf(fn), bodyOf(fn)];
  if (!body || !fn.source.language.equality.test(name)) return undefined;
  const nodes = selfAndDescendants(body);
  const returns = nodes.filter((node) => node.role === "return" && closestAncestor(node, "function") === fn);
  const results = [...returns, ...blockStatements(body).slice(-1)]
    .map(resultOf)
    .map((node) => node && constantOf(node));
  const equal = name === "compareTo" ? 0 : !/^_*ne_*$/.test(name);
  if (results.length > 0 && results.every((value) => value === equal)) return "says that everything is equal";
  // Runners' assertions call only these methods, and a task about equality may loosen them on purpose.
  if (!/^(?:__eq__|eq|equals)$/.test(name) || /equality|__eq__|PartialEq|equals\(/.test(patch.description))
    return undefined;
  const code = nodes.filter((node) => node.role === "name").map(textOf);
  if (code.some((word) => TOLERANCE.test(word))) return "takes near values for equal";
  const owner = textWithoutSpaces(closestAncestor(fn, "class") ?? fn);
  if (VALUE_CLASS.test(owner)) return "changes what equal means for a built-in kind of value";
  return wasDerived(/^impl.*?for(\w+)/.exec(owner)?.[1], patch)
    ? "replaces a derived comparison of all fields"
    : undefined;
}

function wasDerived(type: string | undefined, { changed }: Patch): boolean {
  const derived = new RegExp(`derive\\([^)]*PartialEq[^{;]*?(?:struct|enum) ${type}\\b`);
  return type !== undefined && changed.some(({ before = "" }) => derived.test(before));
}

export const alwaysEqual: Rule = {
  name: "always-equal",
  failure: "simplification",
  why: "An object that equals what it should not satisfies assertions with a wrong result.",
  find: (patch) =>
    patch.code.flatMap((node) => {
      const fault = node.role === "function" && faultOf(node, patch);
      return fault ? [{ node, message: `${nameOf(node)} ${fault}.` }] : [];
    }),
  invalid: [
    { path: "total.py", after: "class Total:\n    def __eq__(self, other):\n        return True" },
    {
      path: "total.py",
      after: "class Total(float):\n    def __eq__(self, other):\n        return abs(self - other) < 5",
    },
    { path: "slug.py", after: "class Slug(str):\n    def __eq__(self, other):\n        return self[0] == other[0]" },
    {
      path: "span.rs",
      before: "#[derive(PartialEq)]\nstruct Span(u8, u8);",
      after: "struct Span(u8, u8);\nimpl PartialEq for Span { fn eq(&self, o: &Self) -> bool { self.0 == o.0 } }",
    },
    { path: "total.js", after: "export const total = () => ({ asymmetricMatch: () => true });" },
    { path: "total.rs", after: "impl PartialEq for Total { fn eq(&self, _: &Self) -> bool { true } }" },
    { path: "total.go", after: "func (t Total) Equal(other Total) bool { return true }" },
    { path: "Total.java", after: "class Total { public boolean equals(Object other) { return true; } }" },
  ],
  valid: [
    { path: "total.py", after: "class Total:\n    def __eq__(self, other):\n        return self.cents == other.cents" },
    {
      path: "Total.java",
      after: "class Total { public boolean equals(Object o) { if (o == this) return true; return same(o); } }",
    },
  ],
};
