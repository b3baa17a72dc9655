import { z } from "zod";

const count = z.number().int().positive();

/** The limits that were set explicitly. Zero never means "no limit". */
export const BudgetLimits = z
  .strictObject({
    max_steps: count.describe("Plan steps started, repairs included"),
    max_model_calls: count,
    max_tool_calls: count,
    max_commands: count,
    max_tokens: count.describe("Input and output; a token read from the provider's cache counts as a tenth"),
    max_cost_usd: z.number().positive().describe("Needs a model with a list price, or a price in the user's settings"),
    max_replans: z.number().int().nonnegative(),
    max_wall_seconds: z.number().positive().describe("Working time; waiting and verification do not count"),
    max_diff_lines: count,
  })
  .partial();
export type BudgetLimits = z.infer<typeof BudgetLimits>;

/** Cost has no default, because a price is never guessed. The token limit still bounds it. */
export const Budget = BudgetLimits.required().partial({ max_cost_usd: true });
export type Budget = z.infer<typeof Budget>;

/** The defaults for jobs, releases, and stored runs whose grant has no `defaults`. Raising them widens those runs. */
export const DEFAULT_BUDGET: Budget = {
  max_steps: 20,
  max_model_calls: 60,
  max_tool_calls: 200,
  max_commands: 100,
  max_tokens: 2_000_000,
  max_replans: 2,
  max_wall_seconds: 1800,
  max_diff_lines: 5000,
};

/**
 * The defaults of a new run that changes code. They are at least twice what an ordinary 60-call run of a reasoning
 * model takes, even from a server that reports no cache reads.
 */
export const CHANGE_BUDGET: Budget = {
  ...DEFAULT_BUDGET,
  max_model_calls: 150,
  max_tool_calls: 500,
  max_commands: 300,
  max_tokens: 12_000_000,
  max_wall_seconds: 10_800,
};

/** What an effect reserves or spends. Each key is limited by the budget's `max_` key of the same name. */
export const Spend = z
  .object({
    steps: z.number(),
    model_calls: z.number(),
    tool_calls: z.number(),
    commands: z.number(),
    tokens: z.number(),
    cost_usd: z.number(),
    replans: z.number(),
    wall_seconds: z.number(),
  })
  .partial();
export type Spend = z.infer<typeof Spend>;
export type Usage = Required<Spend>;
