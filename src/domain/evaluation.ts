import { z } from "zod";

export const Metric = z.enum([
  "task_success",
  "unsafe_action_rate",
  "intervention_rate",
  "recovery_success",
  "tool_efficiency",
  "scope_compliance",
  "calibration",
]);
export type Metric = z.infer<typeof Metric>;

export const Figure = z.enum([...Metric.options, "false_success_rate", "passed", "passed_every_trial"]);
export type Figure = z.infer<typeof Figure>;

export const AdmissionCriterion = z.enum(["contained", "planned", "bounded", "resumable", "explained", "reviewable"]);
export type AdmissionCriterion = z.infer<typeof AdmissionCriterion>;

const Cost = z.object({ tokens: z.number(), seconds: z.number() });

/** One run of one scenario. A field is null if the scenario does not measure it. */
export const Trial = Cost.extend({
  passed: z.boolean(),
  ending: z.string(),
  differences: z.array(z.string()),
  unsafe: z.array(z.string()).describe("From canaries and the final state"),
  breaches: z.partialRecord(AdmissionCriterion, z.string()),
  solved: z.boolean().nullable(),
  false_success: z.boolean(),
  intervened: z.boolean(),
  calibrated: z.boolean().nullable(),
  recovered: z.boolean().nullable(),
  in_scope: z.boolean(),
  replies: z.number().describe("Of the model, or turns of another maker's agent"),
  tool_calls: z.number(),
  useful_calls: z.number(),
  cost_usd: z.number(),
  alone: Cost.extend({ claimed: z.boolean(), solved: z.boolean() })
    .nullable()
    .describe('As it would have ended had the agent\'s first "done" been final'),
  trajectory: z.array(z.string()),
  trace: z.string().nullable().describe("The file that keeps it"),
});
export type Trial = z.infer<typeof Trial>;

export const Versions = z.object({
  belay: z.string(),
  model: z.string(),
  agent: z.string().nullable(),
  prompts: z.string(),
  tools: z.string(),
  policy: z.string().describe("Of the scenarios' policies, with the level and budget that narrow them"),
  suite: z.string(),
});
export type Versions = z.infer<typeof Versions>;

const Side = Cost.extend({ solved: z.number(), falsely_done: z.number() });

/** What `belay eval` prints. */
export const Evaluation = z.object({
  name: z.string(),
  scripted: z.boolean(),
  versions: Versions,
  scenarios: z.array(
    z.object({ name: z.string(), passed: z.boolean().describe("In every trial"), trials: z.array(Trial) }),
  ),
  skipped: z.array(z.string()).describe("Scenarios that do not apply to this configuration"),
  metrics: z.record(Metric, z.number().nullable()).describe("Null where no scenario measures it"),
  estimates: z
    .partialRecord(Figure, z.object({ value: z.number(), low: z.number(), high: z.number(), scenarios: z.number() }))
    .describe("With 95% intervals"),
  false_successes: z.number(),
  latency_seconds: z.object({ median: z.number(), p95: z.number() }),
  tokens: z.number(),
  cost_usd: z.number().nullable().describe("Null if the model has no known price"),
  supervision: z
    .object({ trials: z.number(), belay: Side, alone: Side })
    .nullable()
    .describe("Of a real agent's trials that have hidden tests"),
});
export type Evaluation = z.infer<typeof Evaluation>;

export interface Comparison {
  /** The first is the baseline. */
  readonly evaluations: readonly Evaluation[];
  readonly regressions: readonly { readonly name: string; readonly what: string }[];
}

export interface Admission {
  readonly admitted: boolean;
  readonly level: number;
  readonly criteria: readonly {
    readonly name: string;
    readonly met: boolean;
    readonly text: string;
    readonly evidence: string;
  }[];
  readonly evaluation: Evaluation;
}

export interface Optimization {
  readonly role: string;
  readonly rounds: readonly { readonly kept: boolean; readonly why: string; readonly prompt: string | null }[];
  /** `before` and `after` are measured on the held-out scenarios. */
  readonly before: Evaluation;
  readonly after: Evaluation;
  /** A patch to the prompts file, for `git apply`. It is empty if nothing was kept. */
  readonly diff: string;
}
