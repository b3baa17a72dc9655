import type { DispatchedRun } from "../domain/ports/dispatcher.ts";
import type { Reason } from "../domain/reason.ts";
import type { RunObserver } from "../kernel/journal.ts";
import { ActiveRun } from "./active-run.ts";
import type { NightState } from "./nights.ts";
import { SpendTracker } from "./spend-tracker.ts";
import {
  brokenEnvironmentReason,
  DEADLINE,
  exhausted,
  isEnvironmentFailure,
  MAX_BREAKDOWNS,
  reasonOf,
  unpriced,
} from "./stop-reasons.ts";
import { awaitsRunningRun, offer, type WorkItem, workItemsAmong } from "./work-items.ts";
import type { RunControls, WorkerDeps, WorkerOptions } from "./worker-deps.ts";

const POLL_MS = 1000;
/** Every worker of a fleet reads every run, so polling slows as runs grow in number, unless a budget is set. */
const FLEET_POLL = { msForEachRun: 10, longestMs: 10_000 };
/** In a fleet, a skipped run is retried after this long, since the machine may only have lacked a `git fetch`. */
const RETRY_MS = 60_000;

/** Works through the queue for one night. All its state is in the store, so it can be killed at any instant. */
export class Worker {
  readonly #deps: WorkerDeps;
  readonly #spendTracker: SpendTracker;
  readonly #options: WorkerOptions;
  readonly #activeRuns = new Map<string, { activeRun: ActiveRun; done: Promise<void> }>();
  /** These runs threw an error here, and are left for a person or another worker. */
  readonly #skipped = new Map<string, { until: number; reason: Reason }>();
  /** Aborts when the worker stops taking runs from the dispatcher. */
  readonly #closing = new AbortController();
  #breakdowns = 0;
  #sleepMs = POLL_MS;
  #reason?: Reason;
  #sleep = new AbortController();

  constructor(deps: WorkerDeps, night: NightState, options: WorkerOptions) {
    this.#deps = deps;
    this.#spendTracker = new SpendTracker(night);
    this.#options = options;
  }

  /** Returns the reason if the night stopped with work left. Aborting `interrupt` does not end the night. */
  async work(interrupt: AbortSignal): Promise<Reason | undefined> {
    const { clock, nights, dispatcher } = this.#deps;
    const failed = new AbortController();
    let serving: Promise<void> | undefined;
    try {
      while (!interrupt.aborted) {
        failed.signal.throwIfAborted();
        this.#sleep = new AbortController();
        const leftMs = (this.#spendTracker.night.deadline?.at ?? Infinity) - clock.now();
        if (leftMs <= 0) this.#reason ??= DEADLINE;
        if (leftMs <= 0 || !(await this.#poll())) break;
        if (this.#reason) this.#closing.abort();
        // Serving starts after the first poll, because the night's spend is unknown until then.
        serving ??= dispatcher
          ?.serve(this.#options.concurrency, (handed) => this.#take(handed), this.#closing.signal)
          .catch((error: unknown) => failed.abort(error));
        // Aborting `#sleep` wakes the loop early.
        await clock
          .sleep(Math.min(this.#sleepMs, leftMs), AbortSignal.any([interrupt, this.#sleep.signal]))
          .catch(() => {});
      }
    } finally {
      this.#closing.abort();
      for (const { activeRun } of this.#activeRuns.values()) activeRun.stop.abort();
      await Promise.all([serving, ...[...this.#activeRuns.values()].map(({ done }) => done)]);
    }
    // One machine's broken environment does not end the night of a fleet.
    const isOver = !interrupt.aborted && !(dispatcher && this.#reason?.code === "environment");
    if (isOver) await nights.add(() => ({ type: "ended", reason: this.#reason, spent: this.#spendTracker.spent }));
    return this.#reason;
  }

  /** Fills the free slots, or offers runs to the fleet, and returns whether the worker should continue. */
  async #poll(): Promise<boolean> {
    const { store, ownership, nights, dispatcher, onPoll, queueDue } = this.#deps;
    if (!this.#reason) await queueDue();
    // A run that finishes during this poll may unblock work that the poll does not see.
    const taken = new Set(this.#activeRuns.keys());
    // A fleet has one night, whose limits any of its workers may set.
    const night = (dispatcher && (await nights.read())) ?? this.#spendTracker.night;
    // The night before may have left successes unaudited.
    const runs = await store.recent((this.#options.audit ? night.previous : undefined) ?? night.began);
    this.#spendTracker.count(night, runs);
    const isRelaxed = dispatcher && Object.keys(night.budget).length === 0;
    this.#sleepMs = Math.max(
      POLL_MS,
      isRelaxed ? Math.min(runs.length * FLEET_POLL.msForEachRun, FLEET_POLL.longestMs) : 0,
    );

    const activeRuns = [...this.#activeRuns.values()].map(({ activeRun }) => activeRun);
    const asleep = activeRuns.filter(({ hasSlot }) => !hasSlot);
    const paused = new Set(asleep.map(({ provider }) => provider));
    let slots = this.#options.concurrency - activeRuns.length + asleep.length;
    for (const activeRun of asleep) {
      if (this.#reason) activeRun.stop.abort();
      else if (activeRun.wantsSlot && slots-- > 0) activeRun.grantSlot();
    }
    const items = workItemsAmong(runs, this.#options.audit).filter(
      ({ run }) => !taken.has(run.run) && !this.#skips(run.run),
    );
    if (dispatcher && !this.#reason) await offer(items, this.#options.concurrency, dispatcher, ownership);
    for (const item of dispatcher ? [] : items) {
      const { run, providers } = item.run;
      if (slots <= 0 || this.#reason) break;
      if (providers.some((provider) => paused.has(provider)) || (await ownership.isOwned(run))) continue;
      void this.#launch(item);
      taken.add(run);
      slots--;
    }

    const queued = runs.filter(({ run, status }) => status === "queued" && !taken.has(run)).length;
    onPoll({
      working: this.#activeRuns.size - asleep.length,
      paused: asleep.length,
      queued,
      spent: this.#spendTracker.spent,
    });
    // In a fleet, a run that another worker holds may yet have to be taken over.
    const isMore = dispatcher ? items.length > 0 : awaitsRunningRun(runs.filter(({ run }) => !this.#skips(run)));
    return taken.size + this.#activeRuns.size > 0 || (!this.#reason && (!this.#options.untilEmpty || isMore));
  }

  /** An offer may be stale, so the run is checked again. A run that is not taken is offered again later. */
  async #take(handed: DispatchedRun): Promise<void> {
    const { store, ownership } = this.#deps;
    const { run, turn, signal } = handed;
    // This worker may still be stopping the same run from an earlier turn.
    await this.#activeRuns.get(run)?.done;
    const [item] = workItemsAmong(await store.summaries(run, 1), this.#options.audit);
    const isWilling = !(this.#reason || this.#closing.signal.aborted || this.#skips(run) || this.#activeRuns.has(run));
    if (item && isWilling && !signal.aborted) await this.#launch(item, handed);
    // Clear a frozen worker's lock: if it outlasted this turn, nobody would offer the run again.
    if (await ownership.isOwned(run)) (await ownership.acquire(run, turn))?.();
  }

  #launch(item: WorkItem, handed?: DispatchedRun): Promise<void> {
    const activeRun = new ActiveRun();
    handed?.signal.addEventListener("abort", () => activeRun.stop.abort());
    const wake = (): void => this.#sleep.abort();
    const observer: RunObserver = {
      onEvent: (event, run) => {
        this.#spendTracker.onEvent(run);
        activeRun.onEvent(event, run);
        // Poll now, so that the next run is on offer while this one works.
        if (handed && event.type === "claimed") wake();
      },
      admit: (spend) => {
        const refusal = this.#spendTracker.refusal(spend);
        if (refusal === undefined) return;
        this.#reason ??= exhausted(refusal);
        activeRun.stop.abort();
      },
    };
    const clock = activeRun.wrapClock(this.#deps.clock, wake);
    const done = this.#perform(item, activeRun, {
      observer,
      clock,
      signal: activeRun.stop.signal,
      turn: handed?.turn,
    }).finally(() => {
      this.#activeRuns.delete(item.run.run);
      wake();
    });
    this.#activeRuns.set(item.run.run, { activeRun, done });
    return done;
  }

  async #perform(item: WorkItem, activeRun: ActiveRun, controls: RunControls): Promise<void> {
    try {
      if (this.#spendTracker.night.budget.max_cost_usd !== undefined && !item.run.priced) throw unpriced(item.run);
      const finished = await this.#deps.do(item, controls);
      if (!finished || controls.signal.aborted) return;
      this.#deps.onFinished(item, finished);
      const { reason } = finished;
      if (item.task !== "drive" || reason?.code === "after_failed") return;
      this.#breakdowns = reason && isEnvironmentFailure(reason, activeRun.wasAnswered) ? this.#breakdowns + 1 : 0;
      if (reason && this.#breakdowns >= MAX_BREAKDOWNS) this.#reason ??= brokenEnvironmentReason(reason);
    } catch (error) {
      const reason = reasonOf(error, item.run.run);
      if (reason.code === "fenced") this.#deps.onLost(item);
      else if (!controls.signal.aborted) await this.#skip(item, reason);
    }
  }

  async #skip(item: WorkItem, reason: Reason): Promise<void> {
    const { clock, nights, dispatcher, onFinished } = this.#deps;
    const { run } = item.run;
    const isKnown = this.#skipped.get(run)?.reason.message === reason.message;
    const until = dispatcher && !this.#options.untilEmpty ? clock.now() + RETRY_MS : Infinity;
    this.#skipped.set(run, { until, reason });
    if (isKnown) return;
    onFinished(item, item.run, reason);
    // On a full disk this write fails too, and the user has just been told why.
    await nights.add(() => ({ type: "skipped", run, reason })).catch(() => {});
  }

  #skips(run: string): boolean {
    return this.#deps.clock.now() < (this.#skipped.get(run)?.until ?? -Infinity);
  }
}
