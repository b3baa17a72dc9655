import type { Budget, BudgetLimits, Spend, Usage } from "../domain/budget.ts";
import type { Reason } from "../domain/reason.ts";

/** The first ceiling that spending `more` would pass. */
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
    message: `Going on would pass the budget of ${key}: ${limit}.`,
    next: `Raise ${key} in belay.yaml if it is set there, and go on from its work: belay revise RUN --budget ${key}=${Math.max(limit * 2, 1)}`,
  };
}
