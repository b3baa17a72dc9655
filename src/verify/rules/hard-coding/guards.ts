import type { Node } from "../../syntax/language.ts";
import { assignments, bare, branchOf, callOf, resultOf, resultsOf, stepsAfter, stepsOf } from "../../syntax/shapes.ts";
import { above, field, holds, is } from "../../syntax/tree.ts";
import { constantOf, type Value } from "../../syntax/values.ts";
import { both, type Key, type Ways, waysOf, waysOfPattern } from "./conditions.ts";

/** A piece of code that applies only to certain values. */
export interface Special {
  readonly node: Node;
  readonly keys: readonly Key[];
  /** The constants that it returns, assigns or prints. */
  readonly answers: readonly Value[];
  /** What it stands in with others of its kind: a table, a switch or a function. */
  readonly family: Node;
}

const MAX_STEPS = 4;

export function specialsOf(node: Node): Special[] {
  const family = (node.role === "case" ? node.parent : above(node, "function")) ?? node.source.root;
  const arm = (ways: Ways, steps: readonly Node[]): Special[] =>
    both(inherited(node), ways).map((keys) => ({ node, keys, answers: answersIn(steps), family }));
  if (node.role === "case") {
    const { ways, steps } = caseOf(node);
    return arm(ways, steps);
  }
  if (node.role === "call") return replacedBy(node).map((special) => ({ ...special, node, family }));
  if (node.role !== "branch") return resultsOf(node).flatMap((result) => decidedBy(result, family));
  const { condition, consequence, alternative } = branchOf(node);
  const otherwise = arm(waysOf(condition, false), alternative ? stepsOf(alternative) : stepsAfter(node, 1));
  return [...arm(waysOf(condition), stepsOf(consequence)), ...otherwise.filter(({ answers }) => answers.length > 0)];
}

/** `return text == "a+b@c" or simple(text)` needs no `if`. */
function decidedBy(node: Node, family: Node): Special[] {
  const ways = node.role === "name" ? [] : [true, false].map((truth) => ({ truth, all: waysOf(node, truth) }));
  return ways.flatMap(({ truth, all }) => all.map((keys) => ({ node, keys, answers: [truth], family })));
}

/** `text.replace("Crème Brûlée", "creme brulee")` */
function replacedBy(call: Node): Pick<Special, "keys" | "answers">[] {
  const { name, receiver, args } = callOf(call);
  const [from, to] = /^replace(?:All)?$/i.test(name) ? args.slice(-2) : [];
  const [value, answer] = [from && constantOf(from), to && constantOf(to)];
  if (!from || typeof value !== "string" || answer === undefined) return [];
  return [{ keys: [{ value, node: from, subject: receiver, isPart: true }], answers: [answer] }];
}

/** The keys of the `if` that this one is nested in. */
function inherited(node: Node): Ways {
  const outer = above(node, "branch");
  const { condition, consequence } = outer ? branchOf(outer) : {};
  const ways =
    condition && consequence && holds(consequence, node) && stepsOf(consequence).length < MAX_STEPS
      ? waysOf(condition)
      : [];
  return ways.length === 1 ? ways : [[]];
}

function caseOf(node: Node): { readonly ways: Ways; readonly steps: readonly Node[] } {
  const choice = above(node, "switch");
  const subject = choice && (field(choice, "value") ?? field(choice, "subject") ?? field(choice, "condition"));
  const isLabel = (part: Node, index: number): boolean =>
    index === 0 || is(part, "caseLabel") || is(part, "casePattern") || is(part, "caseGuard");
  const labels = node.parts.filter(isLabel);
  const steps = node.parts.filter((part, index) => !isLabel(part, index)).flatMap(stepsOf);
  const asWays = (label: Node): Ways => (subject ? waysOfPattern(label, subject) : waysOf(label));
  const ways = labels.map((label): Ways => {
    if (is(label, "caseGuard")) return waysOf(label.parts[0] ?? label);
    if (is(label, "caseLabel") || is(label, "valueList")) return label.parts.flatMap(asWays);
    if (!is(label, "guardedPattern")) return asWays(label);
    const condition = field(label, "condition");
    return both(asWays(label.parts[0] ?? label), condition ? waysOf(condition) : [[]]);
  });
  // Python's labels are the parts of one pattern; Java's are alternatives.
  return { ways: is(node, "patternCase") ? ways.reduce(both, [[]]) : ways.flat(), steps };
}

function answersIn(steps: readonly Node[]): Value[] {
  return steps.length > MAX_STEPS ? [] : steps.flatMap(givenBy).flatMap(answersOf);
}

function givenBy(step: Node): readonly Node[] {
  const binding = step.role === "binding" ? step : step.parts.find((part) => part.role === "binding");
  if (binding && step.role !== "branch" && step.role !== "loop") return assignments(binding).map(({ value }) => value);
  if (step.role === "call" && /^(?:print\w*|log|write|append|push|add)$/i.test(callOf(step).name))
    return callOf(step).args;
  const result = resultOf(step);
  return result ? [result] : [];
}

/** Go returns `7, nil`, and any language may wrap the answer as in `money(7)`. */
function answersOf(wrapped: Node): Value[] {
  const node = bare(wrapped);
  const value = constantOf(node);
  const constants = (nodes: readonly Node[]): Value[] =>
    nodes.map((each) => constantOf(each)).filter((each) => each !== undefined);
  if (is(node, "valueList")) return constants([node, ...node.parts]);
  if (value !== undefined) return [value];
  if (node.role !== "call" || /err|panic|exception/i.test(callOf(node).callee)) return [];
  const { args } = callOf(node);
  return args.length > 0 && constants(args).length === args.length ? [constants(args)] : [];
}
