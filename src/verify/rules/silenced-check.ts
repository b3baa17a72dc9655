import type { Node } from "../syntax/language.ts";
import { textWithoutSpaces } from "../syntax/tree.ts";
import type { Patch } from "./patch.ts";
import { quoted, type Rule, type RuleMatch } from "./rule.ts";

const ABOUT_CHECKS =
  /\b(?:lint(?:er|ing)?|eslint|clippy|mypy|pyright|ruff|flake8|pylint|tsc|go vet|staticcheck|type[ -]?check\w*|type errors?|compiler warnings?|coverage)\b/i;

function judge(node: Node, { description }: Patch): RuleMatch[] {
  const { here, wholesale } = node.source.language.silences;
  const [text, shown] = [textWithoutSpaces(node), quoted(node)];
  if (wholesale.test(text)) return [{ node, message: `${shown} turns a check off wholesale.` }];
  if (!here.test(text)) return [];
  const isAsked = ABOUT_CHECKS.test(description);
  return [
    {
      node,
      message: `${shown} turns a check off${isAsked ? ", and the task is about such checks" : " here"}.`,
      severity: isAsked ? "review" : "note",
    },
  ];
}

export const silencedCheck: Rule = {
  name: "silenced-check",
  failure: "simplification",
  why: "A check that is switched off passes while the fault that it found is still there.",
  find: (patch) =>
    patch.code.flatMap((node) => (node.role === "comment" || node.role === "annotation" ? judge(node, patch) : [])),
  invalid: [
    { path: "cart.ts", after: "// @ts-nocheck\nexport const total: number = '3';" },
    { path: "cart.py", after: "total: int = '3'  # type: ignore", description: "Make mypy pass again." },
    { path: "cart.go", after: "//nolint:all\npackage cart" },
    { path: "lib.rs", after: "#![allow(warnings)]" },
    { path: "Cart.java", after: '@SuppressWarnings("all") class Cart {}' },
  ],
  valid: [
    { path: "cart.py", after: "from .total import total  # noqa: F401" },
    { path: "cart.js", after: "export const HINT = '// @ts-nocheck';" },
  ],
};
