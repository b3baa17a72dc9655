import { z } from "zod";
import { BudgetLimits, Spend } from "./budget.ts";
import { Reason } from "./reason.ts";

export const NightBudget = BudgetLimits.pick({ max_model_calls: true, max_tokens: true, max_cost_usd: true });
export type NightBudget = z.infer<typeof NightBudget>;

/** A period of work on the queue, with one budget and one deadline. It survives a restart of its worker. */
export const Night = z.object({
  began_at: z.string(),
  deadline: z.string().nullable(),
  budget: NightBudget,
  spent: Spend.required(),
  ended_at: z.string().nullable(),
  reason: Reason.nullable().describe("Why it stopped with work left"),
  skipped: z.record(z.string(), Reason).describe("By run: why the worker could not move it"),
});
export type Night = z.infer<typeof Night>;
