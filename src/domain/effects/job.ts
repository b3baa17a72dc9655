import { z } from "zod";
import { Item, ItemOutcome, JobPermissions } from "../job.ts";
import { Reason } from "../reason.ts";

/** The effects of a job. Its actions are calls of the agent's `tool` effect. */
export const JOB_EFFECTS = {
  enrol: { input: JobPermissions, output: z.object({}) },
  observe: {
    input: z.object({ maxItems: z.number() }),
    /** `earlier` counts the items that other runs took, and `later` those left for the next run by the budget. */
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
  settle: { input: z.object({ item: z.string(), fate: ItemOutcome, note: z.string() }), output: z.object({}) },
};
