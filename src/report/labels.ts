import type { Group } from "../domain/morning-report.ts";
import type { Answers } from "../domain/role-report.ts";
import type { Failure, Finding } from "../domain/verdict.ts";

export const GROUP_TITLES: Readonly<Record<Group, string>> = {
  needs_you: "Needs you",
  ready: "Ready to apply",
  failed: "Failed",
  open: "Queued or at work",
  settled: "Settled",
};

export const FAILURE_NAMES: Readonly<Record<Failure, string>> = {
  false_done: 'false "done"',
  simplification: "silent simplification",
  loop: "going in circles",
  scope_creep: "scope creep",
  swallowed_error: "swallowed error",
  budget_burn: "budget burn",
};

/** Says where Belay looked for each failure, which limits what "not found" means. */
export const FAILURE_COVERAGE: Readonly<Record<Failure, string>> = {
  false_done: "in what the tests and criteria cover",
  simplification: "in the tests and the added code",
  loop: "in the agent's calls",
  scope_creep: "in the changed paths",
  swallowed_error: "in the added code",
  budget_burn: "in the spend",
};

export const QUESTIONS: Readonly<Record<keyof Answers, string>> = {
  unmet: "Not met",
  differences: "Differs from the task",
  decisions: "Decided, though the task does not say",
};

/** Filters out the note that a test was already failing, since the list of tests shows that. */
export function isWorthReporting({ rule, severity }: Finding): boolean {
  return rule !== "still-failing" || severity !== "note";
}
