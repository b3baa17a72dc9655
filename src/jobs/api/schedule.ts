import { resolve } from "node:path";
import { nextDue } from "../../adapters/cron.ts";
import { BelayError } from "../../domain/error.ts";
import { fingerprint } from "../../domain/hash.ts";
import type { Reason } from "../../domain/reason.ts";
import type { Place } from "../../project/project.ts";
import { type RunStore, withRunStore } from "../../runs/api/run-store.ts";
import { openSchedules, type ScheduleRecord, type Schedules } from "../schedules.ts";
import type { JobOptions } from "./grant.ts";
import { checkPassport } from "./passports.ts";
import { jobKind } from "./run-kind.ts";

const RETRY_MS = 60_000;

export interface ScheduledJob {
  readonly agent_id: string;
  readonly passport: string;
  /** If this time is in the past, the job is overdue and `work` starts it. */
  readonly next_at: string | null;
  /** Explains why `next_at` is null. */
  readonly trouble: string | null;
}

/** Makes `work` start the job on its passport's cron trigger from now on. */
export async function scheduleJob(file: string, options: JobOptions = {}): Promise<ScheduledJob> {
  const { cwd = ".", bindings, baseUrl, contextTokens } = options;
  const { passport, file: path, models } = await (await import("./grant.ts")).grantJob(file, options);
  if (passport.trigger === "manual") {
    const next = 'Give it a cron trigger, such as trigger: { cron: "0 8 * * 1-5", time_zone: Europe/Berlin }';
    throw new BelayError("usage", "no_schedule", `${file} has a manual trigger, and no schedule.`, next);
  }
  const model = options.model && models[0]?.id;
  const booking = { passport: path, bindings: bindings && resolve(cwd, bindings), model, baseUrl, contextTokens };
  const agent = passport.agent_id;
  return withRunStore(options, async (runStore) => {
    const scheduled = await openSchedules(runStore).add(() => ({ type: "scheduled", agent, booking }));
    return describeSchedule(agent, scheduled.get(agent) as ScheduleRecord);
  });
}

export function unscheduleJob(agent: string, place: Place = {}): Promise<void> {
  return withRunStore(place, async (runStore) => {
    await openSchedules(runStore).add((scheduled) => {
      if (scheduled.has(agent)) return { type: "unscheduled", agent };
      const message = `No job "${agent}" is scheduled.`;
      throw new BelayError("usage", "unknown_job", message, "`belay job list` shows the ids.");
    });
  });
}

export function listJobs(place: Place = {}): Promise<ScheduledJob[]> {
  return withRunStore(place, async (runStore) =>
    Promise.all(
      [...(await openSchedules(runStore).read())].map(([agent, scheduled]) => describeSchedule(agent, scheduled)),
    ),
  );
}

/** Returns a function that queues due jobs. A job that cannot start is reported once and retried each minute. */
export function dueJobs(runStore: RunStore, place: Place, onTrouble: (reason: Reason) => void): () => Promise<void> {
  const [schedules, troubles] = [openSchedules(runStore), new Map<string, { why: string; at: number }>()];
  return async () => {
    for (const [agent, scheduled] of await schedules.read()) {
      const [now, last] = [runStore.clock.now(), troubles.get(agent)];
      if (last && now < last.at + RETRY_MS) continue;
      const { next_at: due, trouble } = await describeSchedule(agent, scheduled);
      const isDue = due !== null && Date.parse(due) <= now;
      const why = isDue
        ? await queueDueRun(agent, scheduled, { runStore, schedules, place }).then(() => null, messageOf)
        : trouble;
      if (why === null) troubles.delete(agent);
      else troubles.set(agent, { why, at: now });
      const message = `The scheduled job ${agent} cannot start. ${why}`;
      if (why !== null && why !== last?.why)
        onTrouble({ code: "schedule", message, next: "Fix the cause. The worker retries the job each minute." });
    }
  };
}

/** The run's id is derived from the schedule's state, so neither a crash nor a second worker can queue it twice. */
async function queueDueRun(
  agent: string,
  scheduled: ScheduleRecord,
  { runStore: baseStore, schedules, place }: { runStore: RunStore; schedules: Schedules; place: Place },
): Promise<void> {
  const [{ grantJob }, { openRunsOf }, { hasWorkLeft, newJob, findAwaitingApproval }] = await Promise.all([
    import("./grant.ts"),
    import("./driver.ts"),
    import("./run-job.ts"),
  ]);
  const [runStore, id] = [{ ...baseStore, workflow: jobKind }, fingerprint([agent, scheduled.since])];
  const open = (await openRunsOf(runStore, agent)).filter(({ run }) => run !== id);
  const busy = open.filter(hasWorkLeft);
  // No worker takes over a run that was started by hand, so a dead one must not stall the schedule.
  for (const { run, queue, pending } of busy)
    if ((queue && !pending) || (await runStore.ownership.isOwned(run))) return;

  const { env, signal } = place;
  const grant = await grantJob(scheduled.passport, { ...scheduled, env, signal });
  if (!(await findAwaitingApproval(runStore, open, grant))) {
    const journal = newJob(runStore, grant, id);
    journal.record({ type: "queued", ticket: { key: id, priority: 0, source: scheduled.passport } });
    await journal.sync().catch((error: BelayError) => {
      if (error.code !== "fenced") throw error;
    });
  }
  await schedules.add((now) => (now.get(agent)?.since === scheduled.since ? { type: "fired", agent } : undefined));
}

async function describeSchedule(agent: string, { passport: file, since }: ScheduleRecord): Promise<ScheduledJob> {
  const idle = (trouble: string): ScheduledJob => ({ agent_id: agent, passport: file, next_at: null, trouble });
  try {
    const { agent_id: id, trigger } = await checkPassport(file);
    if (id !== agent) return idle(`Its passport now has the id ${id}.`);
    const due = trigger === "manual" ? undefined : nextDue(trigger, since);
    return due
      ? { ...idle(""), next_at: new Date(due).toISOString(), trouble: null }
      : idle("Its trigger is manual now.");
  } catch (error) {
    return idle(messageOf(error));
  }
}

function messageOf(error: unknown): string {
  if (error instanceof BelayError) return error.message;
  throw error;
}
