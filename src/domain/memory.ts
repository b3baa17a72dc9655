import { z } from "zod";

export const MemoryKind = z.enum(["repo_rule", "architecture_decision", "verified_fact", "run_artifact"]);
export type MemoryKind = z.infer<typeof MemoryKind>;

export const MemoryStatus = z.enum(["proposed", "verified", "deprecated"]);
export type MemoryStatus = z.infer<typeof MemoryStatus>;

/** The source lines of a record. Only their hashes are stored, so nothing near a fact is copied into memory. */
export const Anchor = z.object({
  path: z.string(),
  from: z.number(),
  to: z.number(),
  /** Whether the source is the whole file. */
  whole: z.boolean(),
  commit: z.string(),
  tree: z.string(),
  blob: z.string(),
  /** The count of non-blank lines, the hash of the first, and the hash of all of them. */
  lines: z.object({ count: z.number(), first: z.string(), all: z.string() }),
  /** How many times the file held exactly these lines. */
  copies: z.number(),
});
export type Anchor = z.infer<typeof Anchor>;

const id = z.string();
const entry = { id, kind: MemoryKind, content: z.string(), owner: z.string(), anchor: Anchor };
const verification = { by: z.string(), expires: z.number().optional() };

/** A repository's memory is stored only as a list of these. An agent can cause only `proposed`. */
export const MemoryEvent = z.discriminatedUnion("type", [
  z.object({ type: z.literal("proposed"), ...entry, run: z.string() }),
  z.object({ type: z.literal("added"), ...entry, ...verification }),
  z.object({ type: z.literal("verified"), id, anchor: Anchor, owner: z.string(), ...verification }),
  z.object({ type: z.literal("deprecated"), id, by: z.string(), reason: z.string().optional() }),
]);
export type MemoryEvent = z.infer<typeof MemoryEvent>;

/** A record, as the commands print it and the library returns it. */
export const MemoryRecord = z.object({
  memory_id: z.string(),
  kind: MemoryKind,
  content: z.string(),
  source_ref: z.string().describe("PATH or PATH:FROM-TO, where the lines are now"),
  status: MemoryStatus,
  stale: z.boolean(),
  stale_reason: z.string().nullable(),
  owner: z.string(),
  created_at: z.string(),
  validated_by: z.string().nullable(),
  repo_revision: z.string().describe("The commit at which the source was last looked at"),
  expires_at: z.string().nullable(),
  proposed_in: z.string().nullable().describe("The run whose agent proposed it"),
  deprecation_reason: z.string().nullable(),
});
export type MemoryRecord = z.infer<typeof MemoryRecord>;
