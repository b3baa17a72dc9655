import { changeKind } from "../../change/api/run-kind.ts";
import { planOnly } from "../../change/workflow.ts";
import { BelayError } from "../../domain/error.ts";
import type { Reason } from "../../domain/reason.ts";
import type { Run } from "../../domain/run.ts";
import type { DriveOptions } from "../../runs/api/drive.ts";
import { goOn, own } from "../../runs/api/ownership.ts";
import { current, openRuns, type Records, withRecords } from "../../runs/api/run-store.ts";

/**
 * Takes each queued run as far as its plan, and starts no step. Gives the queue's open runs, the oldest first. One that
 * could not be planned stays open, and has a `reason`.
 */
export function planQueue(options: DriveOptions = {}): Promise<Run[]> {
  return withRecords(options, async (records) => {
    const open = (await openRuns(records)).filter(({ queue, workflow }) => queue && workflow === planOnly.name);
    const runs: Run[] = [];
    for (const { run, status } of open) {
      const reason = status === "queued" ? await plan(records, run, options) : undefined;
      options.signal?.throwIfAborted();
      runs.push({ ...(await current(records, run)), ...(reason && { reason }) });
    }
    return runs;
  });
}

async function plan(records: Records, id: string, options: DriveOptions): Promise<Reason | undefined> {
  try {
    const runs = { ...records, workflow: { ...changeKind, ...planOnly } };
    await own(runs, id, async (journal) => {
      if (planOnly.next(journal.state, journal.run).length > 0) await goOn(runs, journal, options);
    });
    return undefined;
  } catch (error) {
    if (!(error instanceof BelayError)) throw error;
    return { code: error.code, message: error.message, next: error.next };
  }
}
