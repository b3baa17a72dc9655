import type { Node } from "../syntax/language.ts";
import {
  assignments,
  blockStatements,
  bodyOf,
  branchOf,
  callOf,
  headOf,
  lastName,
  stepsAfter,
} from "../syntax/node-accessors.ts";
import { closestAncestor, field, is, textOf, textWithoutSpaces } from "../syntax/tree.ts";
import { propagatesError, swallowsError } from "./error-handlers.ts";
import { type Fallibility, fallibilityByName, fallibilityOf } from "./fallible.ts";
import type { Patch } from "./patch.ts";

/** Returns the origin of the error value that a node drops, or `never` if it drops none. */
export function droppedBy(node: Node, patch: Patch): Fallibility {
  switch (node.role) {
    case "binding":
      return byBinding(node, patch);
    case "statement":
      if (textWithoutSpaces(node) === "recover()") return "own";
      return !node.source.language.hasTailExpressions || textOf(node).endsWith(";")
        ? knownErrorFrom(node.parts[0], patch)
        : "never";
    case "call":
      return byMethod(node, patch);
    case "branch":
      return byBranch(node, patch);
    case "case": {
      const [, error] = /^Err\((\w+|\.\.)\)=>/.exec(textWithoutSpaces(node)) ?? [];
      return error && ignores(blockStatements(node.parts.at(-1)), error)
        ? errorFrom(closestAncestor(node, "switch")?.parts[0], patch)
        : "never";
    }
    default:
      return "never";
  }
}

/** This is for syntax that also fits other values than errors, such as a Go `ok` or a Rust `Option`. */
function knownErrorFrom(call: Node | undefined, patch: Patch): Fallibility {
  const fallibility = call ? fallibilityOf(call, patch) : "never";
  return fallibility === "unknown" ? "never" : fallibility;
}

/** This is for syntax that itself shows that there is an error. */
function errorFrom(call: Node | undefined, patch: Patch): Fallibility {
  return call?.role === "call" ? fallibilityOf(call, patch) : "unknown";
}

function byBinding(node: Node, patch: Patch): Fallibility {
  const text = textWithoutSpaces(node);
  const value = /^let(?:_[=:]|Ok\()|^(?:[\w.,]+,)?_:?=/.test(text) ? assignments(node).at(-1)?.value : undefined;
  if (!value) return "never";
  if (text.startsWith("letOk("))
    return ignores(blockStatements(field(node, "alternative")), undefined) ? errorFrom(value, patch) : "never";
  if (/^(?:err|recover\(\))$/.test(textOf(value))) return "own";
  if (text.endsWith("?;")) return "never";
  return /^(?:let)?_=/.test(text) ? fallibilityOf(value, patch) : knownErrorFrom(value, patch);
}

function byMethod(node: Node, patch: Patch): Fallibility {
  const { name, receiver, args } = callOf(node);
  const [argument] = args;
  if (name === "ok" && !argument) return endsInFailure(node) ? "never" : errorFrom(receiver, patch);
  if (name === "flatten" && receiver?.role === "call" && callOf(receiver).name === "map")
    return mapped(callOf(receiver).args[0], patch);
  if (/^(?:filter_map|flat_map|map_while)$/.test(name))
    return argument && textWithoutSpaces(argument) === "Result::ok" ? "unknown" : mapped(argument, patch);
  const settles =
    /^(?:unwrap_or(?:_default)?|map_or)$/.test(name) ||
    (name === "unwrap_or_else" && /^\|_\w*\|(?!\{?panic)/.test(textWithoutSpaces(argument ?? node)));
  return settles ? knownErrorFrom(receiver, patch) : "never";
}

/** A Rust iterator treats a `Result` as zero items or one, which drops the error. */
function mapped(fn: Node | undefined, patch: Patch): Fallibility {
  if (fn?.role === "function") return knownErrorFrom(blockStatements(bodyOf(fn)).at(-1), patch);
  return fallibilityByName(lastName(fn), patch) === "own" ? "own" : "never";
}

/** A chain such as `.ok().and_then(f).ok_or(Bad)?` still fails. */
function endsInFailure(call: Node): boolean {
  const outer = call.parent?.role === "member" ? call.parent.parent : call.parent;
  if (is(outer, "propagation")) return true;
  return (
    call.parent?.role === "member" &&
    outer?.role === "call" &&
    (/^(?:ok_or|context|expect)/.test(callOf(outer).name) || endsInFailure(outer))
  );
}

function byBranch(node: Node, patch: Patch): Fallibility {
  const { condition, consequence, alternative } = branchOf(node);
  const [text, steps] = [textWithoutSpaces(condition), blockStatements(consequence)];
  const recovered = /^if(?:(\w+):=)?recover\(\)(?:;\w+)?!=nil$/.exec(textWithoutSpaces(node, consequence?.start));
  if (recovered) return ignores(steps, recovered[1]) ? "own" : "never";
  const error = (/^(\w*[eE]rr)[!=]=nil$/.exec(text) ?? /^let(?:Ok\(|Err\((\w+)\))/.exec(text))?.at(1);
  if (error === undefined && !text.startsWith("letOk(")) return "never";
  const origin = text.startsWith("let") ? condition.parts.at(-1) : originOf(node, condition);
  if (/!=nil$|^letErr/.test(text)) return ignores(steps, error) ? errorFrom(origin, patch) : "never";
  // Only success is handled here. If that returns, or the error outlives the `if`, what follows is the handler.
  const goesOn = steps.at(-1)?.role === "return" || (error !== undefined && node.parts[0] === condition);
  const handler = alternative ? blockStatements(alternative) : goesOn ? stepsAfter(node, 4) : [];
  return ignores(handler, error) ? errorFrom(origin, patch) : "never";
}

/** Finds the call that set Go's `err`, in the head of the `if` or just before it. */
function originOf(branch: Node, condition: Node): Node | undefined {
  const siblings = branch.parent?.children.slice(Math.max(0, branch.place - 4), branch.place) ?? [];
  const binding =
    branch.parts[0] === condition ? siblings.findLast((node) => node.role && node.role !== "comment") : branch.parts[0];
  return binding?.role === "binding" ? assignments(binding).at(-1)?.value : undefined;
}

function ignores(steps: readonly Node[], error: string | undefined): boolean {
  return !steps.some((step) => reports(step, error)) && !propagatesError(steps, error) && swallowsError(steps);
}

/** Returning `false` or `None` reports the failure, and Go's bare `return` returns a named error. */
function reports(step: Node, error: string | undefined): boolean {
  const [text, fn] = [textWithoutSpaces(step), closestAncestor(step, "function")];
  if (text === "return") return fn !== undefined && headOf(fn).endsWith(`${error}error)`);
  return /^(?:return)?(?:.*,)?(?:None|false)$/.test(text);
}
