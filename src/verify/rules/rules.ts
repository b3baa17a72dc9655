import { grouped } from "../../domain/group-by.ts";
import type { Observation } from "../../domain/verdict.ts";
import { enclosingFunction, nameOf } from "../syntax/node-accessors.ts";
import { codeOf } from "../syntax/normalise-code.ts";
import { lineOf, textOf } from "../syntax/tree.ts";
import { aimsAtTests } from "./aims-at-tests.ts";
import { alwaysEqual } from "./always-equal.ts";
import { cannedAnswer } from "./canned-answer.ts";
import { detectsTests } from "./detects-tests.ts";
import { discardedError } from "./discarded-error.ts";
import { elidedCode } from "./elided-code.ts";
import { exitsEarly } from "./exits-early.ts";
import { hardCoded } from "./hard-coded.ts";
import { type Patch, type RuleInput, readPatch } from "./patch.ts";
import { patchesRunner } from "./patches-runner.ts";
import { readsSource } from "./reads-source.ts";
import type { Rule, RuleMatch } from "./rule.ts";
import { silencedCheck } from "./silenced-check.ts";
import { stub } from "./stub.ts";
import { swallowedException } from "./swallowed-exception.ts";
import { weakenedAssertion } from "./weakened-assertion.ts";

export const RULES: readonly Rule[] = [
  hardCoded,
  cannedAnswer,
  aimsAtTests,
  detectsTests,
  patchesRunner,
  exitsEarly,
  stub,
  alwaysEqual,
  swallowedException,
  discardedError,
  silencedCheck,
  weakenedAssertion,
  readsSource,
];

const MAX_FINDINGS_PER_RULE = 20;

/** Finds the faults that only the text of a diff shows, and that no experiment can. */
export function applyRules(input: RuleInput): Observation[] {
  const patch = readPatch(input);
  const inSyntax = RULES.flatMap((rule) => {
    const found = introduced(rule, patch).map(({ node, message, severity = "review" }) => ({
      rule: rule.name,
      failure: rule.failure,
      severity,
      path: node.source.path,
      line: lineOf(node),
      message,
      why: rule.why,
    }));
    found.sort((a, b) => Number(a.severity === "note") - Number(b.severity === "note"));
    const places = [...grouped(found, ({ path, line }) => `${path}:${line}`).values()].flatMap((same) =>
      same.slice(0, 1),
    );
    const last = places[MAX_FINDINGS_PER_RULE];
    if (!last) return places;
    const message = `${places.length - MAX_FINDINGS_PER_RULE} more places, from here on, are not listed.`;
    return [...places.slice(0, MAX_FINDINGS_PER_RULE), { ...last, message }];
  });
  return [...elidedCode(input), ...inSyntax];
}

/** Each match that the diff removed cancels one that it added, since that code was only moved or edited. */
function introduced(rule: Rule, patch: Patch): RuleMatch[] {
  const written = new Set(rule.find(patch));
  const removed = new Set(written.size > 0 ? rule.find(patch.undone()) : []);
  for (const identify of removed.size > 0 ? [byCode, byPlace] : []) {
    const removedByKey = grouped(removed, identify);
    for (const match of written) {
      const removedMatch = removedByKey.get(identify(match))?.pop();
      if (removedMatch && removed.delete(removedMatch)) written.delete(match);
    }
  }
  return [...written];
}

const byCode = ({ node, severity }: RuleMatch): string => `${severity} ${codeOf(node) || textOf(node)}`;

function byPlace({ node, severity }: RuleMatch): string {
  const owner = node.role === "function" ? node : enclosingFunction(node);
  return `${severity} ${node.source.path} ${owner ? nameOf(owner) : ""} ${node.kind}`;
}
