import { BelayError } from "../../domain/error.ts";
import type { JobGrant } from "../../domain/grant.ts";
import { fingerprint } from "../../domain/hash.ts";
import { isUnderWay, type Run, type Summary } from "../../domain/run.ts";
import { Journal } from "../../kernel/journal.ts";
import { stopRun } from "../../runs/api/inbox.ts";
import { continueRun, withNewRun, withOwnership } from "../../runs/api/ownership.ts";
import type { RunsOf } from "../../runs/api/run-kind.ts";
import { currentRun, newRun, withRunStore } from "../../runs/api/run-store.ts";
import { jobPermissionsOf } from "../passport.ts";
import type { JobState } from "../state.ts";
import { openRunsOf } from "./driver.ts";
import { grantJob, type JobOptions } from "./grant.ts";
import { jobKind } from "./run-kind.ts";

/** Runs a passport's agent once. If its last run was interrupted, that run is resumed instead. */
export async function runJob(file: string, options: JobOptions = {}): Promise<Run> {
  const grant = await grantJob(file, options);
  return withRunStore(options, async (baseStore) => {
    const runStore = { ...baseStore, workflow: jobKind };
    const open = await openRunsOf(runStore, grant.passport.agent_id);
    const unfinished = open.find(hasWorkLeft);
    if (
      unfinished &&
      !(await withOwnership(runStore, unfinished.run, (journal) => continueRun(runStore, journal, options)))
    ) {
      const next = `Follow it with belay status ${unfinished.run.slice(0, 8)}`;
      throw new BelayError("failed", "live", `${grant.passport.agent_id} is already running in another process.`, next);
    }
    if (unfinished) return currentRun(runStore, unfinished.run);
    const asking = await findAwaitingApproval(runStore, open, grant);
    if (asking) return currentRun(runStore, asking);
    const journal = newJob(runStore, grant);
    await withNewRun(runStore, journal, (mine) => continueRun(runStore, mine, options));
    return currentRun(runStore, journal.id);
  });
}

/** A run whose items all wait for a person has no work left, so it does not block the next run. */
export function hasWorkLeft({ status, job: standing }: Summary): boolean {
  return isUnderWay(status) || status === "queued" || Boolean(standing?.items.some(({ state }) => state === "open"));
}

/** Finds an open run that already awaits approval of the same powers, and cancels those that await other powers. */
export async function findAwaitingApproval(
  runStore: RunsOf<JobState>,
  open: readonly Summary[],
  grant: JobGrant,
): Promise<string | undefined> {
  for (const asking of open.filter(({ pending }) => pending?.kind === "passport" || pending?.kind === "tool_schema")) {
    const { run } = asking;
    const { state } = await Journal.open(runStore, run);
    if (fingerprint(jobPermissionsOf(state.grant)) === fingerprint(jobPermissionsOf(grant))) return run;
    await stopRun(runStore, asking, { ask: "cancel", by: "a later run of the same agent" }, {});
  }
  return undefined;
}

export function newJob(runStore: RunsOf<JobState>, grant: JobGrant, id?: string): Journal<JobState> {
  return newRun(runStore, { title: `${grant.passport.agent_id}: ${grant.passport.purpose}`, grant }, { id });
}
