import { z } from "zod";
import { Artifact, TextRef } from "./artifact.ts";
import { Bindings, JsonSchema, McpTool } from "./bindings.ts";
import { BudgetLimits } from "./budget.ts";
import { Edit } from "./effects/agent.ts";
import { fingerprint } from "./hash.ts";
import { Passport } from "./passport.ts";
import { Plan } from "./plan.ts";
import { Policy } from "./policy.ts";
import { ReleaseTarget } from "./release.ts";
import { ExamFile } from "./report.ts";
import { Effort, Price, Route } from "./settings.ts";
import { Task } from "./task.ts";

export const GrantedModel = Route.extend({
  id: z.string(),
  baseUrl: z.string().optional(),
  /** Who made it the run's own model. The user's settings must go on allowing one that the project named. */
  named: z.enum(["flag", "project", "settings", "agent"]).optional(),
  /** Free, and on this machine. */
  isPrivate: z.boolean(),
  windowTokens: z.number(),
  /** Present only if the user stated it, as is the next. */
  effort: Effort.optional(),
  maxOutputTokens: z.number().optional(),
  price: Price.optional(),
  retries: z.number(),
  maxWaitMs: z.number(),
});
export type GrantedModel = z.infer<typeof GrantedModel>;

/** A name for the server behind a model. A rate limit on one of its models is taken to hold for all. */
export function providerOf({ id, baseUrl }: GrantedModel): string {
  return fingerprint([id.split("/")[0], baseUrl], 8);
}

/** The tree that the diff is against: a commit, plus a patch for what that lacks. */
export const Base = z.object({ commit: z.string(), tree: z.string(), patch: Artifact.optional() });

/** What a run was asked to do, and all that it may use. Its first event freezes it. Each workflow adds its own terms. */
const Terms = z.object({
  /** A job has none, and names the folder of its bindings. */
  repository: z.string(),
  /** The first is the run's own. */
  models: z.array(GrantedModel),
  sandboxed: z.boolean(),
});

/** For a run that changes code. */
export const Grant = Terms.extend({
  base: Base,
  /** The checkout's HEAD and a fingerprint of its policy, to notice that either moves. */
  checkout: z.object({ head: z.string(), policy: z.string() }),
  task: Task.extend({ body: TextRef }),
  holdout: z.string().optional(),
  /** In a shared store: what makes that tree from the empty one. */
  packedHoldout: z.object({ empty: z.string(), patch: Artifact }).optional(),
  policy: Policy,
  /** From the command line. It overrides a plan's keys, and never the policy's. */
  budget: BudgetLimits,
  /** Belay's default budget when the run was made, so that an upgrade does not widen it. */
  defaults: BudgetLimits.optional(),
  supplied: z
    .union([z.object({ plan: Plan, byPlanner: z.boolean().optional() }), z.object({ problems: z.array(z.string()) })])
    .optional(),
  /** The run whose candidate this one starts from, what people said of it so far, and its last findings. */
  revision: z
    .object({
      of: z.string().optional(),
      comments: z.array(TextRef),
      commented: z.boolean(),
      feedback: TextRef.optional(),
      edit: Edit,
      /** What that run's analysts found, and the tests of theirs that its implementer never saw. */
      analyses: z.array(z.object({ source: z.string(), data: TextRef })).optional(),
      exam: z.array(ExamFile).optional(),
      notDone: z.array(z.string()).optional(),
    })
    .optional(),
  models: z.tuple([GrantedModel], GrantedModel),
  /** Another maker's agent as the implementer. With no gateway, the run's own model is only a name. */
  agent: z.object({ name: z.string(), command: z.string().optional(), hasGateway: z.boolean() }).optional(),
  /** Analysts and a reviewer take part, with a planner. */
  team: z.boolean(),
  /** The run changes nothing: it only reviews `revision`'s diff, on which this verdict was given. */
  reviewed: TextRef.optional(),
  /** The run whose audit this one is a part of. */
  audits: z.string().optional(),
  /** The user's texts in place of the roles' methods, by role. */
  prompts: z.record(z.string(), z.string()).optional(),
  /** Fingerprints of the prompts and the tools' schemas. */
  versions: z.object({ prompts: z.string(), tools: z.string() }),
});
export type Grant = z.infer<typeof Grant>;

export const JobGrant = Terms.extend({
  passport: Passport,
  /** The passport's, and its bindings'. */
  file: z.string(),
  bindingsFile: z.string(),
  /** With absolute paths. */
  bindings: Bindings,
  schema: JsonSchema,
  /** By action. */
  tools: z.record(z.string(), McpTool),
  /** Items that a person skipped are taken again. */
  reconsider: z.boolean(),
});
export type JobGrant = z.infer<typeof JobGrant>;

export const ReleaseGrant = Terms.extend({
  commit: z.string(),
  tree: z.string(),
  /** The commit at which the notes start. */
  since: z.string().optional(),
  /** The commit's, with the profile as its `checks`. */
  policy: Policy,
  profile: z.string().optional(),
  /** Its commands may hold a key, so only their fingerprint is kept, as `settings`. */
  target: ReleaseTarget.pick({ approval_ttl_seconds: true, approvers: true, artifact: true }).extend({
    name: z.string(),
    settings: z.string(),
  }),
});
export type ReleaseGrant = z.infer<typeof ReleaseGrant>;
