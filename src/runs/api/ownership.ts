import { retold } from "../../domain/error.ts";
import { isUnderWay } from "../../domain/run.ts";
import { readInbox } from "../../kernel/approvals.ts";
import { claim } from "../../kernel/driver.ts";
import { statusOf } from "../../kernel/fold.ts";
import { incompatible, Journal } from "../../kernel/journal.ts";
import { checkFolder } from "../../change/api/clones.ts";
import type { DriveOptions } from "./drive.ts";
import type { Records } from "./run-store.ts";

/** What a process does with a run while it holds its lock. */
export type Owner<State = unknown> = (journal: Journal<State>) => Promise<void>;

type Driver<State> = (seen: Journal<State>, options: DriveOptions, records: Records<State>) => Promise<Owner<State>>;

/** By workflow. Each loads only when a run needs it. */
const DRIVERS = {
  change: async () => (await import("../../change/api/driver.ts")).changeDriver,
  job: async () => (await import("../../jobs/api/driver.ts")).jobDriver,
  release: async () => (await import("../../releases/api/driver.ts")).releaseDriver,
};

/** False if another process has the run. */
export async function own<State>(records: Records<State>, id: string, owner: Owner<State>): Promise<boolean> {
  const release = await records.ownership.acquire(id);
  if (!release) return false;
  try {
    await owner(await Journal.open(records, id));
    return true;
  } finally {
    release();
  }
}

/** For a run that no other process can know of yet. */
export async function ownNew<State>(
  records: Records<State>,
  journal: Journal<State>,
  owner: Owner<State>,
): Promise<void> {
  const release = await records.ownership.acquire(journal.id);
  try {
    await owner(journal);
  } catch (error) {
    if (journal.run.epoch === 0) throw error;
    throw retold(error, ({ next }) => ({ next: `${next}\nThe run is kept: belay resume ${journal.id.slice(0, 8)}` }));
  } finally {
    release?.();
  }
}

/** Whatever would keep the run from going on is found here, before any decision is spent. */
export async function driver<State>(seen: Journal<State>, options: DriveOptions): Promise<Owner<State>> {
  if (!seen.compatible) throw incompatible(seen.id);
  if (seen.keeping.workflow.name !== "change") await checkFolder(seen, options);
  const prepare = await DRIVERS[seen.keeping.workflow.name as keyof typeof DRIVERS]();
  const owner = await (prepare as unknown as Driver<State>)(seen, options, seen.keeping as Records<State>);
  return async (journal) => (journal.run.ended ? undefined : owner(journal));
}

/** Moves a run that this process already owns. */
export async function goOn<State>(journal: Journal<State>, options: DriveOptions): Promise<void> {
  const owner = await driver(journal, options);
  await owner(journal);
}

/** Takes in the decisions that wait for the run, and leaves it to a worker. */
export const postponer: Owner = async (journal) => {
  await claim(journal);
  await readInbox(journal);
  if (!journal.run.ended) await putInQueue(journal);
};

/** Puts a run that is under way, and that its owner will take no further, back in the queue. */
export async function shelve(journal: Journal<unknown>): Promise<void> {
  if (isUnderWay(statusOf(journal.run))) await putInQueue(journal);
}

function putInQueue(journal: Journal<unknown>): Promise<void> {
  journal.record({ type: "queued", ticket: journal.run.ticket ?? { key: journal.id, priority: 0 } });
  return journal.sync();
}
