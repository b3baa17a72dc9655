import type { Node } from "./language.ts";
import { isDocstring } from "./node-accessors.ts";
import { is, textOf } from "./tree.ts";

const ESCAPES: Readonly<Record<string, string>> = { n: "\n", t: "\t", r: "\r", "\n": "" };

/** Returns the value of a string literal. Rare escapes are left as written. */
export function stringOf(node: Node): string {
  if (is(node, "adjacentStrings")) return node.parts.map(stringOf).join("");
  const text = textOf(node).replaceAll("\r\n", "\n");
  const [opening = "", prefix = "", hashes = "", quote = ""] = /^([a-z]*)(#*)("""|'''|["'`])/i.exec(text) ?? [];
  const content = text.slice(opening.length, text.length - quote.length - hashes.length);
  if (/r/i.test(prefix) || is(node, "rawString")) return content;
  return content.replace(/\\(["'`\\ntr\n])/g, (_, letter: string) => ESCAPES[letter] ?? letter);
}

/** Returns a text that is equal for nodes that differ only in comments, docstrings, layout and quote style. */
export function codeOf(node: Node): string {
  const { directive } = node.source.language;
  if (node.role === "comment") return directive?.test(textOf(node)) ? textOf(node).trim() : "";
  if (node.role === "string") return `${meaningfulPrefix(node)}${JSON.stringify(stringOf(node))}`;
  if (isDocstring(node) || is(node, "lineContinuation")) return "";
  if (is(node, "markupText")) return textOf(node).trim().replace(/\s+/g, " ");
  if (node.children.length === 0) return node.parent ? textOf(node) : "";
  const pieces = node.children
    .filter((child) => !isLayout(child, node))
    .map(codeOf)
    .filter(Boolean);
  if (pieces.length === 0 && (node.role === "block" || !node.parent || /statement/.test(node.kind))) return "";
  return pieces.length === 1 && node.role !== "list" ? pieces.join("") : `(${pieces.join(" ")})`;
}

/** Matches punctuation that the tree's shape already implies. An array hole and Rust's last `;` have meaning. */
function isLayout(token: Node, parent: Node): boolean {
  if (token.kind === ",") return !/^[,[]$/.test(parent.children[token.place - 1]?.kind ?? "");
  if (token.kind !== ";") return /^[()\n]$/.test(token.kind);
  const isHead = /^for_/.test(parent.kind) || (is(parent, "noOp") && parent.parent?.role === "loop");
  return !isHead && !parent.source.language.hasTailExpressions;
}

/** Bytes and interpolation change what a string is; the choice of quotes does not. */
function meaningfulPrefix(node: Node): string {
  if (is(node, "template")) return textOf(node).includes("${") ? "f" : "";
  return /^r?([bf]?)/i.exec(textOf(node))?.[1]?.toLowerCase() ?? "";
}
