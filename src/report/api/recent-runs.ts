import type { Night } from "../../domain/night.ts";
import type { Summary } from "../../domain/run.ts";
import { describeNight, lapsesAt, openNights } from "../../queue/nights.ts";
import type { RunStore } from "../../runs/api/run-store.ts";
import { sinceOf } from "../../text/times.ts";
import { type Aside, groupOf } from "../groups.ts";

const DAY_MS = 86_400_000;
const WEEK_MS = 7 * DAY_MS;

/** What the report and the page cover. */
interface RecentRuns {
  readonly since: number;
  readonly night: Night | null;
  readonly summaries: readonly Summary[];
  asideOf(run: Summary): Aside;
}

/**
 * Every open run and, unless `words` name a time, the last night, the last day, and a week's diffs that nobody has
 * taken. Those are counted back from the newest run, so that a holiday hides nothing.
 */
export async function recentRuns(runStore: RunStore, words?: string): Promise<RecentRuns> {
  const { store, clock } = runStore;
  const [[newest], last] = [await store.summaries("", 1), await openNights(runStore).read()];
  const latest = newest ? Date.parse(newest.updated_at) : clock.now();
  const stated = words === undefined ? undefined : sinceOf(words, clock.now());
  const reach = stated ?? latest - WEEK_MS;
  const kept = last && (last.ended?.at ?? lapsesAt(last)) >= reach ? last : undefined;
  const since = stated ?? Math.min(latest - DAY_MS, kept?.began ?? latest);

  const all = await store.recent(Math.min(reach, kept?.began ?? reach));
  const night = kept ? describeNight(kept, all) : null;
  const revisions = new Map(
    all.flatMap(({ run, revises, status }) => (revises && status !== "cancelled" ? [[revises, run] as const] : [])),
  );
  // What one worker of a fleet had to skip, another may have in hand.
  const skipped = new Map(Object.entries(night?.skipped ?? {}));
  for (const run of skipped.keys()) if (await runStore.ownership.isOwned(run)) skipped.delete(run);
  const asideOf = ({ run, ended_at: ended, pending }: Summary): Aside => ({
    skipped: ended || pending ? undefined : skipped.get(run),
    revisedAs: revisions.get(run),
  });
  const isUntaken = (run: Summary): boolean =>
    run.status === "succeeded" && run.audits === undefined && groupOf(run, asideOf(run)) !== "settled";
  const summaries = all.filter(
    (run) => !run.ended_at || Date.parse(run.ended_at) >= since || (stated === undefined && isUntaken(run)),
  );
  return { since, night, summaries, asideOf };
}
