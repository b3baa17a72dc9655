import type { Budget, BudgetLimits, Spend, Usage } from "../domain/budget.ts";
import type { Reason } from "../domain/reason.ts";

/** Returns the reason to stop if spending `more` would exceed a limit of the budget. */
export function overspend(usage: Usage, more: Spend, budget: BudgetLimits): Reason | undefined {
  for (const key of Object.keys(usage) as (keyof Usage)[]) {
    const limit = budget[`max_${key}`];
    if (limit !== undefined && usage[key] + (more[key] ?? 0) > limit) return exhausted(`max_${key}`, limit);
  }
  return undefined;
}

export function exhausted(key: keyof Budget, limit: number): Reason {
  return {
    code: "budget_exhausted",
    message: `Continuing would exceed the budget of ${key}: ${limit}.`,
    next: `Raise ${key} in belay.yaml if it is set there, and continue from the work so far: belay revise RUN --budget ${key}=${Math.max(limit * 2, 1)}`,
  };
}
