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
  /** A time in the past is owed, and `work` will catch it up. */
  readonly next_at: string | null;
  /** Why there is no next time. */
  readonly trouble: string | null;
}

/** Has `work` honour the passport's cron trigger from now on. */
export async function scheduleJob(file: string, options: JobOptions = {}): Promise<ScheduledJob> {
  const { cwd = ".", bindings, baseUrl, contextTokens } = options;
  const { passport, file: path, models } = await (await import("./grant.ts")).grantJob(file, options);
  if (passport.trigger === "manual") {
    const next = 'Give it one, as in: trigger: { cron: "0 8 * * 1-5", time_zone: Europe/Berlin }';
    throw new BelayError("usage", "no_schedule", `${file} has a manual trigger, and no schedule.`, next);
  }
  const model = options.model && models[0]?.id;
  const booking = { passport: path, bindings: bindings && resolve(cwd, bindings), model, baseUrl, contextTokens };
  const agent = passport.agent_id;
  return withRunStore(options, async (runStore) => {
    const booked = await openSchedules(runStore).add(() => ({ type: "scheduled", agent, booking }));
    return standingOf(agent, booked.get(agent) as ScheduleRecord);
  });
}

export function unscheduleJob(agent: string, place: Place = {}): Promise<void> {
  return withRunStore(place, async (runStore) => {
    await openSchedules(runStore).add((booked) => {
      if (booked.has(agent)) return { type: "unscheduled", agent };
      throw new BelayError(
        "usage",
        "unknown_job",
        `No job "${agent}" is scheduled.`,
        "`belay job list` shows the ids.",
      );
    });
  });
}

export function listJobs(place: Place = {}): Promise<ScheduledJob[]> {
  return withRunStore(place, async (runStore) =>
    Promise.all([...(await openSchedules(runStore).read())].map(([agent, booked]) => standingOf(agent, booked))),
  );
}

/** Gives the function with which a worker queues what is due. A job that cannot start stays owed, and is told once. */
export function dueJobs(runStore: RunStore, place: Place, onTrouble: (reason: Reason) => void): () => Promise<void> {
  const [schedules, troubles] = [openSchedules(runStore), new Map<string, { why: string; at: number }>()];
  return async () => {
    for (const [agent, booked] of await schedules.read()) {
      const [now, last] = [runStore.clock.now(), troubles.get(agent)];
      if (last && now < last.at + RETRY_MS) continue;
      const { next_at: due, trouble } = await standingOf(agent, booked);
      const isDue = due !== null && Date.parse(due) <= now;
      const why = isDue
        ? await fire(agent, booked, { runStore, schedules, place }).then(() => null, messageOf)
        : trouble;
      if (why === null) troubles.delete(agent);
      else troubles.set(agent, { why, at: now });
      const message = `The scheduled job ${agent} cannot start. ${why}`;
      if (why !== null && why !== last?.why)
        onTrouble({ code: "schedule", message, next: "Mend that. It is tried again each minute." });
    }
  };
}

/** The run's id follows from the time that is owed, so neither a crash nor a second worker can make two. */
async function fire(
  agent: string,
  booked: ScheduleRecord,
  { runStore: plain, schedules, place }: { runStore: RunStore; schedules: Schedules; place: Place },
): Promise<void> {
  const [{ grantJob }, { openRunsOf }, { hasWorkLeft, newJob, stillAsking }] = await Promise.all([
    import("./grant.ts"),
    import("./driver.ts"),
    import("./run-job.ts"),
  ]);
  const [runStore, id] = [{ ...plain, workflow: jobKind }, fingerprint([agent, booked.since])];
  const open = (await openRunsOf(runStore, agent)).filter(({ run }) => run !== id);
  const busy = open.filter(hasWorkLeft);
  // No worker takes over a run that was started by hand, so one of those that died must not stall the schedule.
  for (const { run, queue, pending } of busy)
    if ((queue && !pending) || (await runStore.ownership.isOwned(run))) return;

  const { env, signal } = place;
  const grant = await grantJob(booked.passport, { ...booked, env, signal });
  if (!(await stillAsking(runStore, open, grant))) {
    const journal = newJob(runStore, grant, id);
    journal.record({ type: "queued", ticket: { key: id, priority: 0, source: booked.passport } });
    await journal.sync().catch((error: BelayError) => {
      if (error.code !== "fenced") throw error;
    });
  }
  await schedules.add((now) => (now.get(agent)?.since === booked.since ? { type: "fired", agent } : undefined));
}

async function standingOf(agent: string, { passport: file, since }: ScheduleRecord): Promise<ScheduledJob> {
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
