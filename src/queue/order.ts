import type { Dispatcher } from "../domain/ports/dispatcher.ts";
import type { Ownership } from "../domain/ports/store.ts";
import { isUnderWay, type Summary } from "../domain/run.ts";

export interface WorkItem {
  readonly run: Summary;
  readonly task: "drive" | "audit";
}

/**
 * What a worker could take, the most urgent first: work that was begun, then by priority, then as it was added.
 * `runs` hold every open run, the oldest first. A run that shows as running may have an owner, which its lock tells.
 */
export function workItemsAmong(runs: readonly Summary[], isAuditing: boolean): WorkItem[] {
  const open = new Set(runs.filter(({ ended_at: at }) => at === null).map(({ run }) => run));
  const jobs = runs.flatMap((run): WorkItem[] => {
    if (!run.queue) return [];
    if (run.status === "succeeded")
      return isAuditing && run.workflow === "change" && !(run.audit || run.applied) ? [{ run, task: "audit" }] : [];
    const isFree = run.status === "queued" ? !open.has(run.queue.after ?? "") : isUnderWay(run.status);
    return isFree ? [{ run, task: "drive" }] : [];
  });
  const isBegun = ({ run }: WorkItem): number => Number(run.status !== "queued");
  const priority = ({ run }: WorkItem): number => run.queue?.priority ?? 0;
  return jobs.sort((one, other) => isBegun(other) - isBegun(one) || priority(other) - priority(one));
}

/** Whether a queued run comes after one that some process is working on. */
export function isExpecting(runs: readonly Summary[]): boolean {
  const awaited = new Set(runs.flatMap(({ status, queue }) => (status === "queued" && queue?.after) || []));
  return runs.some((run) => isUnderWay(run.status) && run.queue !== null && awaited.has(run.run));
}

/**
 * Offers the first few jobs that nobody has. The rest stay in the store, so the dispatcher's backlog is short: an
 * urgent task, or a run that is to be taken over, never waits behind it for long.
 */
export async function offer(
  jobs: readonly WorkItem[],
  count: number,
  to: Dispatcher,
  ownership: Ownership,
): Promise<void> {
  const owned = await Promise.all(jobs.map(({ run }) => ownership.isOwned(run.run)));
  for (const { run } of jobs.filter((_, index) => !owned[index]).slice(0, count)) await to.offer(run.run);
}
