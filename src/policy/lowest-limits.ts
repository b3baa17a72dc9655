import type { BudgetLimits } from "../domain/budget.ts";

/** Takes the lower value of each limit. */
export function lowestLimits<Limits extends BudgetLimits>(limits: Limits, others: BudgetLimits): Limits {
  const keys = Object.keys(others) as (keyof BudgetLimits)[];
  const lower = keys.filter((key) => (others[key] ?? Infinity) < (limits[key] ?? Infinity));
  return { ...limits, ...Object.fromEntries(lower.map((key) => [key, others[key]])) };
}
