import { BelayError } from "../../domain/error.ts";
import type { JobGrant } from "../../domain/grant.ts";
import { fingerprint } from "../../domain/hash.ts";
import { isUnderWay, type Run, type Summary } from "../../domain/run.ts";
import { Journal } from "../../kernel/journal.ts";
import { stopRun } from "../../runs/api/inbox.ts";
import { goOn, own, ownNew } from "../../runs/api/ownership.ts";
import type { RunsOf } from "../../runs/api/run-kind.ts";
import { current, newRun, withRecords } from "../../runs/api/run-store.ts";
import { powersOf } from "../passport.ts";
import type { Job } from "../state.ts";
import { openRunsOf } from "./driver.ts";
import { grantJob, type JobOptions } from "./grant.ts";
import { jobKind } from "./run-kind.ts";

/** Runs a passport's agent once. If its last run was cut short, that one goes on instead. */
export async function runJob(file: string, options: JobOptions = {}): Promise<Run> {
  const grant = await grantJob(file, options);
  return withRecords(options, async (plain) => {
    const records = { ...plain, workflow: jobKind };
    const open = await openRunsOf(records, grant.passport.agent_id);
    const cut = open.find(hasWorkLeft);
    if (cut && !(await own(records, cut.run, (journal) => goOn(records, journal, options)))) {
      const next = `Follow it with belay status ${cut.run.slice(0, 8)}`;
      throw new BelayError("failed", "live", `${grant.passport.agent_id} is at work in another process.`, next);
    }
    if (cut) return current(records, cut.run);
    const asking = await stillAsking(records, open, grant);
    if (asking) return current(records, asking);
    const journal = newJob(records, grant);
    await ownNew(records, journal, (mine) => goOn(records, mine, options));
    return current(records, journal.id);
  });
}

/** A run whose items all wait for a person has none, and does not keep the next run from starting. */
export function hasWorkLeft({ status, job: standing }: Summary): boolean {
  return isUnderWay(status) || status === "queued" || Boolean(standing?.items.some(({ state }) => state === "open"));
}

/** The run that already asks a person for these very powers. One that asks for others is out of date, and is ended. */
export async function stillAsking(
  records: RunsOf<Job>,
  open: readonly Summary[],
  grant: JobGrant,
): Promise<string | undefined> {
  for (const asking of open.filter(({ pending }) => pending?.kind === "passport" || pending?.kind === "tool_schema")) {
    const { run } = asking;
    const { state } = await Journal.open(records, run);
    if (fingerprint(powersOf(state.grant)) === fingerprint(powersOf(grant))) return run;
    await stopRun(records, asking, { ask: "cancel", by: "a later run of the same agent" }, {});
  }
  return undefined;
}

export function newJob(records: RunsOf<Job>, grant: JobGrant, id?: string): Journal<Job> {
  return newRun(records, { title: `${grant.passport.agent_id}: ${grant.passport.purpose}`, grant }, { id });
}
