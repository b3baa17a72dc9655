import { z } from "zod";
import { JobPermissions } from "../domain/job.ts";
import { openStream, type Stream, type StreamKind } from "../domain/stream.ts";

/** An item is `done` or `skipped`. An action is `attempted`, then `acted` or `refused` once its result is known. */
const ItemStatus = z.enum(["done", "skipped", "attempted", "acted", "refused"]);
type ItemStatus = z.infer<typeof ItemStatus>;

const LedgerEntry = z.discriminatedUnion("type", [
  z.object({ type: z.literal("enrolled"), powers: JobPermissions }),
  z.object({ type: z.literal("tried"), key: z.string(), hash: z.string() }),
  z.object({ type: ItemStatus, key: z.string(), run: z.string() }),
]);
type LedgerEntry = z.infer<typeof LedgerEntry>;

/** The ledger is what one agent remembers from run to run. */
interface LedgerState {
  /** These are the powers last approved, less any that were removed since. */
  readonly powers?: JobPermissions;
  /** Maps the key of an item or an action to its status. */
  readonly marks: ReadonlyMap<string, ItemStatus>;
  /** Maps an item's key to the hash that the item had when it was first tried. */
  readonly tried: ReadonlyMap<string, string>;
}

export type JobLedger = Stream<LedgerEntry, LedgerState>;

const LEDGER: StreamKind<LedgerEntry, LedgerState> = {
  title: "The record of what this agent has done",
  version: 1,
  body: LedgerEntry,
  fold(state, entries) {
    const [marks, tried] = [new Map(state?.marks), new Map(state?.tried)];
    for (const entry of entries) {
      if (entry.type === "tried") tried.set(entry.key, entry.hash);
      else if (entry.type !== "enrolled") marks.set(entry.key, entry.type);
    }
    return { marks, tried, powers: entries.findLast((entry) => entry.type === "enrolled")?.powers ?? state?.powers };
  },
};

export function openLedger(agent: string, deps: Parameters<typeof openStream>[2]): JobLedger {
  return openStream(LEDGER, `job/${agent}`, deps);
}

interface LedgerContext {
  readonly ledger: JobLedger;
  readonly journal: { readonly id: string };
}

export async function markOf({ ledger }: LedgerContext, key: string): Promise<ItemStatus | undefined> {
  return (await ledger.read()).marks.get(key);
}

export async function mark({ ledger, journal }: LedgerContext, key: string, type: ItemStatus): Promise<void> {
  await ledger.add(({ marks }) => (marks.get(key) === type ? undefined : { type, key, run: journal.id }));
}

/** Records that an item was tried, and returns the hash that it had the first time. */
export async function markTried(
  { ledger }: LedgerContext,
  { key, hash }: { key: string; hash: string },
): Promise<string | undefined> {
  return (await ledger.add(({ tried }) => (tried.has(key) ? undefined : { type: "tried", key, hash }))).tried.get(key);
}
