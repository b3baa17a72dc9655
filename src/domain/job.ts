import { z } from "zod";
import { TextRef } from "./artifact.ts";

/** One piece of a job's input, as the source gave it. */
export const Item = z.object({
  name: z.string(),
  /** This is the same in every run for the same item. */
  key: z.string(),
  /** The hash of the item's content. */
  hash: z.string(),
  /** Its fields, as JSON. */
  data: TextRef,
  flaw: z.object({ is: z.enum(["unknown", "authority"]), why: z.string() }).optional(),
  /** The index of the rule that matches it. */
  rule: z.number().optional(),
});
export type Item = z.infer<typeof Item>;

/**
 * How an item ended. `already` means that its proofs held before any action, `skipped` that a person skipped it, and
 * `left` that it changed, so a later run takes it.
 */
export const ItemOutcome = z.enum(["done", "already", "skipped", "left", "stopped", "failed"]);
export type ItemOutcome = z.infer<typeof ItemOutcome>;

/** What a passport lets its agent do, in the form that a person approves. */
export const JobPermissions = z.object({
  actions: z.record(z.string(), z.object({ binding: z.string(), tool: z.string().optional() })),
  forbidden: z.array(z.string()),
});
export type JobPermissions = z.infer<typeof JobPermissions>;

/** A job's part of a `Run`. */
export const JobSummary = z.object({
  agent_id: z.string(),
  passport: z.string().describe("Its file"),
  items: z.array(
    z.object({
      name: z.string(),
      key: z.string(),
      state: z.enum(["open", "parked", ...ItemOutcome.options]),
      note: z.string(),
    }),
  ),
});
export type JobSummary = z.infer<typeof JobSummary>;
