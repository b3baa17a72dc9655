import { canChange } from "../../agent/tools/catalogue.ts";
import { fingerprint } from "../../domain/hash.ts";
import type { CheckedPlan } from "../../domain/plan.ts";
import type { Criterion } from "../../domain/task.ts";
import { covers } from "../../policy/globs.ts";
import { writes } from "./check-plan.ts";

interface PlanDifference {
  readonly changes: string[];
  readonly widenings: string[];
}

/** Compares the two plans themselves, ignoring what the planner says that it changed. */
export function differenceOf(before: CheckedPlan, after: CheckedPlan): PlanDifference {
  const conditions = (plan: CheckedPlan): Criterion[] => [...plan.acceptance_criteria, ...plan.invariants];
  const missing = <T>(from: readonly T[], to: readonly T[]): T[] =>
    from.filter((one) => !to.some((other) => fingerprint(one) === fingerprint(other)));
  const textOf = (criterion: Criterion): string => (typeof criterion === "string" ? criterion : criterion.text);
  const paths = (plan: CheckedPlan): string[] => plan.steps.filter(writes).flatMap((step) => step.paths);
  const tools = (plan: CheckedPlan): string[] => [...new Set(plan.steps.flatMap((step) => step.tools))];
  const widenings = [
    ...(before.goal === after.goal ? [] : [`The goal becomes: ${after.goal}`]),
    ...missing(conditions(before), conditions(after)).map((criterion) => `Dropped or changed: ${textOf(criterion)}`),
    ...paths(after)
      .filter((glob) => !covers(paths(before), glob))
      .map((glob) => `Newly writable: ${glob}`),
    ...missing(tools(after), tools(before))
      .filter(canChange)
      .map((tool) => `Newly usable: ${tool}`),
  ];
  const others = [
    ...missing(conditions(after), conditions(before)).map((criterion) => `Added: ${textOf(criterion)}`),
    ...missing(before.steps, after.steps).map(
      ({ id }) => `The step ${id} is ${after.steps.some((step) => step.id === id) ? "changed" : "dropped"}`,
    ),
    ...after.steps
      .filter(({ id }) => !before.steps.some((step) => step.id === id))
      .map(({ id }) => `The step ${id} is new`),
  ];
  return { changes: [...widenings, ...others], widenings };
}

/** Hashes a plan. Plans that differ only in their step ids get the same hash. */
export function planFingerprint({ steps, ...rest }: CheckedPlan): string {
  const indexOf = (ref: string): number => steps.findIndex(({ id }) => id === ref);
  return fingerprint([rest, steps.map((step) => ({ ...step, id: "", input_refs: step.input_refs.map(indexOf) }))]);
}
