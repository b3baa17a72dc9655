import { z } from "zod";
import { Powers } from "../../domain/job.ts";
import { openStream, type Stream, type StreamKind } from "../../domain/stream.ts";

const Entry = z.discriminatedUnion("type", [
  z.object({ type: z.literal("enrolled"), powers: Powers }),
  z.object({ type: z.enum(["done", "skipped", "acted"]), key: z.string(), run: z.string() }),
]);
type Entry = z.infer<typeof Entry>;

/** What one agent carries from run to run. */
interface Kept {
  /** As a person last approved them, less what was taken back since. */
  readonly powers?: Powers;
  /** By the key of an item or of an action. */
  readonly keys: ReadonlyMap<string, "done" | "skipped" | "acted">;
}

export type Ledger = Stream<Entry, Kept>;

const LEDGER: StreamKind<Entry, Kept> = {
  title: "The record of what this agent has done",
  version: 1,
  body: Entry,
  fold(state, entries) {
    const keys = new Map(state?.keys);
    for (const entry of entries) if (entry.type !== "enrolled") keys.set(entry.key, entry.type);
    return { keys, powers: entries.findLast((entry) => entry.type === "enrolled")?.powers ?? state?.powers };
  },
};

export function openLedger(agent: string, keeping: Parameters<typeof openStream>[2]): Ledger {
  return openStream(LEDGER, `job/${agent}`, keeping);
}
