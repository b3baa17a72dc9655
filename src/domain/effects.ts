import { z } from "zod";
import { Artifact, Said } from "./artifact.ts";
import { DependencyChange } from "./dependency.ts";
import { Fate, Item, Powers } from "./job.ts";
import { CheckResult, Presence, Shipment } from "./release.ts";
import { Disagreement, ExamFile, Report } from "./report.ts";
import { Finding, Judgement } from "./verdict.ts";

export const Call = z.object({
  id: z.string(),
  tool: z.string(),
  /** What the policy judges and a person reads: the path, command, question or summary. */
  target: z.string(),
  /** Always the text of a JSON object, so that it can be replayed to any server. */
  args: Said,
  /** Why the call cannot run. */
  problem: z.string().optional(),
});
export type Call = z.infer<typeof Call>;

/** A step from one tree of the copy to the next. The other fields compare the new tree with the run's base. */
export const Edit = z.object({
  tree: z.string(),
  patch: Artifact,
  touched: z.array(z.string()),
  changed: z.array(z.string()),
  lines: z.number(),
  dependencies: z.array(DependencyChange),
});
export type Edit = z.infer<typeof Edit>;

const Asking = z.object({ model: z.string(), promptTokens: z.number(), maxOutputTokens: z.number() });

const Reply = z.object({
  text: Said,
  calls: z.array(Call.extend({ raw: Said.optional(), repairs: z.array(z.string()).optional() })),
  memo: Said.optional(),
  /** Why it was cut off. It then has no calls, and `text` is an excerpt. */
  rambled: z.enum(["repetition", "prose"]).optional(),
  /** The server was asked to hold the reply to a JSON Schema, and did not. */
  schemaIgnored: z.boolean().optional(),
  tokens: z.object({ input: z.number(), output: z.number() }),
});
export type Reply = z.infer<typeof Reply>;

const Fault = z.object({
  fault: z.enum(["rate_limit", "transient", "overflow", "unreachable", "refused", "truncated"]),
  message: z.string(),
  retryAfterMs: z.number().optional(),
});
export type Fault = z.infer<typeof Fault>;

const ToolResult = z.object({
  status: z.enum(["ok", "invalid", "denied", "transient", "error", "unknown"]),
  text: Said,
  /** Fingerprints of the text, for noticing loops. */
  result: z.string(),
  gist: z.string(),
  exitCode: z.number().optional(),
  /** The whole of an output that `text` cuts. */
  log: Said.optional(),
  edit: Edit.optional(),
  report: Report.optional(),
});
export type ToolResult = z.infer<typeof ToolResult>;

export const Reason = z.object({ code: z.string(), message: z.string(), next: z.string() });
export type Reason = z.infer<typeof Reason>;

const WorkingBase = z.object({
  red: z.array(z.string()),
  output: Said,
  files: Said,
  sources: z.array(z.object({ source: z.string(), data: Said })).optional(),
  timeoutMs: z.number(),
  /** The new files that running the checks left behind. */
  generated: z.array(z.string()).optional(),
});
export type WorkingBase = z.infer<typeof WorkingBase>;

const tree = z.string();
const Attempt = z.object({ exitCode: z.number().optional(), text: Said });

/** Everything that a run can do to the world or learn from it, with what goes in and what comes out. */
export const EFFECTS = {
  model: { input: Asking, output: z.union([Reply, Fault]) },
  /** A turn of another maker's agent. The next two arise inside it. */
  agent: {
    input: z.object({ name: z.string() }),
    output: z.object({
      ending: z.string(),
      log: Said,
      /** Its closing words. */
      report: Report,
      question: z.string().optional(),
      edit: Edit.optional(),
      /** The part of `edit` that the policy allows, if that is not all. It is kept although the turn is denied. */
      allowed: Edit.optional(),
      /** The provider's fault at which the turn ended. */
      trouble: Fault.optional(),
      /** Why the run cannot go on. The edit is kept all the same. */
      stop: Reason.optional(),
    }),
  },
  gateway: { input: Asking, output: z.union([Reply.pick({ tokens: true }), Fault]) },
  agent_tool: { input: Call.extend({ how: z.enum(["asked", "told", "file"]) }), output: ToolResult },
  wait: {
    input: z.object({ until: z.number(), ms: z.number(), why: z.string() }),
    output: z.object({ ms: z.number() }),
  },
  tool: { input: Call, output: ToolResult },
  trial: { input: z.object({}), output: z.union([WorkingBase, z.object({ blocked: Reason })]) },
  recall: {
    input: z.object({ maxBytes: z.number() }),
    output: z.object({
      passages: z.array(z.object({ source: z.string(), data: Said })),
      stale: z.array(z.object({ id: z.string(), content: z.string(), source: z.string(), why: z.string() })),
    }),
  },
  examine: {
    input: z.object({ tests: z.array(ExamFile) }),
    /** `tests` are those that fail on the base, and `edit` adds the ones that the implementer may see. */
    output: z.object({ tests: z.array(ExamFile), edit: Edit.optional(), printed: Said }),
  },
  arbitrate: { input: Disagreement, output: Disagreement },
  /** Brings what a step did in a copy of its own into the run's. */
  integrate: { input: z.object({}), output: z.object({ edit: Edit.optional(), failure: Said.optional() }) },
  /** Takes back changes that a person refused. `failure` is what the agent is told. */
  undo: {
    input: z.object({ paths: z.array(z.string()), why: z.string() }),
    output: z.object({ edit: Edit.optional(), failure: Said }),
  },
  diff: { input: z.object({ tree, maxBytes: z.number() }), output: z.object({ tree, text: Said }) },
  install: {
    input: z.object({ dependencies: z.array(DependencyChange) }),
    output: z.object({ edit: Edit.optional(), failure: Said.optional() }),
  },
  check: {
    input: z.object({ tree, command: z.string() }),
    output: z.object({ tree, command: z.string(), failure: Said.optional() }),
  },
  verify: {
    /** With `onto`, it is a second verdict on a finished diff: against a checkout that has moved, or for an audit. */
    input: z.object({ tree, onto: tree.optional() }),
    output: z.object({
      tree,
      verdict: Judgement,
      summary: z.string(),
      /** Those that decide the verdict. */
      findings: z.array(Finding.pick({ id: true, rule: true, path: true, line: true, message: true, detail: true })),
      /** The whole verdict, as JSON. */
      report: Said,
      feedback: Said,
      /** A `Footprint`, as JSON. */
      footprint: Said,
      /** The analyst's tests were left out, since later steps have yet to make them pass. */
      isInterim: z.boolean().optional(),
    }),
  },
  apply: {
    input: z.object({ from: tree, to: tree, by: z.string(), unverified: z.boolean() }),
    output: z.object({}),
  },
  branch: {
    input: z.object({ name: z.string(), tree, by: z.string(), unverified: z.boolean() }),
    output: z.object({ name: z.string(), commit: z.string() }),
  },

  // A job's. Its actions are tools.
  enrol: { input: Powers, output: z.object({}) },
  observe: {
    input: z.object({ maxItems: z.number() }),
    /** `earlier` counts the items that other runs have, and `later` those that the budget leaves to the next. */
    output: z.union([
      z.object({ items: z.array(Item), earlier: z.number(), later: z.number() }),
      z.object({ blocked: Reason }),
    ]),
  },
  prove: {
    input: z.object({ item: z.string(), when: z.enum(["before", "after"]) }),
    /** The names of the proofs that do not hold, and why. */
    output: z.object({ failed: z.array(z.string()), failures: z.array(z.string()), stop: Reason.optional() }),
  },
  settle: { input: z.object({ item: z.string(), fate: Fate, note: z.string() }), output: z.object({}) },

  // A release's.
  inspect: {
    input: z.object({ commit: z.string() }),
    output: z.object({ subjects: z.array(z.string()), isCut: z.boolean(), changelog: Said }),
  },
  qualify: {
    input: z.object({ commit: z.string() }),
    output: z.object({
      checks: z.array(CheckResult),
      text: Said,
      blocked: Reason.optional(),
      artifact: Shipment.extend({ content: Artifact.optional() }).optional(),
    }),
  },
  deploy: { input: z.object({ target: z.string(), key: z.string(), by: z.string() }), output: Attempt },
  roll_back: { input: z.object({ target: z.string(), key: z.string(), by: z.string() }), output: Attempt },
  confirm: { input: z.object({ key: z.string() }), output: z.object({ presence: Presence, text: Said }) },
};

export type EffectName = keyof typeof EFFECTS;
export type Input<K extends EffectName> = z.infer<(typeof EFFECTS)[K]["input"]>;
export type Output<K extends EffectName> = z.infer<(typeof EFFECTS)[K]["output"]>;

export type Request<K extends EffectName = EffectName> = { [N in K]: { effect: N; input: Input<N> } }[K];
export type Response<K extends EffectName = EffectName> = { [N in K]: { effect: N; output: Output<N> } }[K];
