import type { DispatchedRun } from "../domain/ports/dispatcher.ts";
import type { Reason } from "../domain/reason.ts";
import type { RunObserver } from "../kernel/journal.ts";
import { ActiveRun } from "./active-run.ts";
import type { NightState } from "./nights.ts";
import { isExpecting, offer, type WorkItem, workItemsAmong } from "./order.ts";
import { brokenDown, DEADLINE, exhausted, isBreakdown, MAX_BREAKDOWNS, reasonOf, unpriced } from "./reasons.ts";
import { SpendTracker } from "./spend-tracker.ts";
import type { Watch, WorkerDeps, WorkerOptions } from "./worker-deps.ts";

const LOOK_MS = 1000;
/** Every worker of a fleet reads every run, so they look less often as the runs grow, unless a budget needs the news. */
const FLEET_LOOK = { msForEachRun: 10, longestMs: 10_000 };
/** In a fleet, a job that this machine could not do may only have lacked a `git fetch`. */
const RETRY_MS = 60_000;

/** Works through the queue for one night. All that it knows is in the store, so it can be killed at any instant. */
export class Worker {
  readonly #deps: WorkerDeps;
  readonly #spendTracker: SpendTracker;
  readonly #orders: WorkerOptions;
  readonly #activeRuns = new Map<string, { activeRun: ActiveRun; done: Promise<void> }>();
  /** Jobs that failed, which are left for a person or another worker. */
  readonly #skipped = new Map<string, { until: number; reason: Reason }>();
  /** Aborts once no more is to be taken from the dispatcher. */
  readonly #closing = new AbortController();
  #breakdowns = 0;
  #napMs = LOOK_MS;
  #reason?: Reason;
  #nap = new AbortController();

  constructor(deps: WorkerDeps, night: NightState, orders: WorkerOptions) {
    this.#deps = deps;
    this.#spendTracker = new SpendTracker(night);
    this.#orders = orders;
  }

  /** Gives the reason why the night stopped with work left, if it did. After `interrupt` the night is not over. */
  async work(interrupt: AbortSignal): Promise<Reason | undefined> {
    const { clock, nights, dispatcher } = this.#deps;
    const failed = new AbortController();
    let serving: Promise<void> | undefined;
    try {
      while (!interrupt.aborted) {
        failed.signal.throwIfAborted();
        this.#nap = new AbortController();
        const leftMs = (this.#spendTracker.night.deadline?.at ?? Infinity) - clock.now();
        if (leftMs <= 0) this.#reason ??= DEADLINE;
        if (leftMs <= 0 || !(await this.#look())) break;
        if (this.#reason) this.#closing.abort();
        // Only after a first look is it known what the night has spent.
        serving ??= dispatcher
          ?.serve(this.#orders.concurrency, (handed) => this.#take(handed), this.#closing.signal)
          .catch((error: unknown) => failed.abort(error));
        // The nap ends early by being aborted.
        await clock
          .sleep(Math.min(this.#napMs, leftMs), AbortSignal.any([interrupt, this.#nap.signal]))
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

  /** Fills the free seats, or offers jobs for the fleet's, and says whether there is cause to go on. */
  async #look(): Promise<boolean> {
    const { store, ownership, nights, dispatcher, onLook, queueDue } = this.#deps;
    if (!this.#reason) await queueDue();
    // A flight that lands during this look may free work that the look does not show.
    const taken = new Set(this.#activeRuns.keys());
    // A fleet has one night, whose limits any of its workers may set.
    const night = (dispatcher && (await nights.read())) ?? this.#spendTracker.night;
    // The night before may have left successes unaudited.
    const runs = await store.recent((this.#orders.audit ? night.previous : undefined) ?? night.began);
    this.#spendTracker.count(night, runs);
    const isRelaxed = dispatcher && Object.keys(night.budget).length === 0;
    this.#napMs = Math.max(
      LOOK_MS,
      isRelaxed ? Math.min(runs.length * FLEET_LOOK.msForEachRun, FLEET_LOOK.longestMs) : 0,
    );

    const activeRuns = [...this.#activeRuns.values()].map(({ activeRun }) => activeRun);
    const asleep = activeRuns.filter(({ isSeated }) => !isSeated);
    const paused = new Set(asleep.map(({ provider }) => provider));
    let seats = this.#orders.concurrency - activeRuns.length + asleep.length;
    for (const activeRun of asleep) {
      if (this.#reason) activeRun.stop.abort();
      else if (activeRun.wantsSeat && seats-- > 0) activeRun.seat();
    }
    const jobs = workItemsAmong(runs, this.#orders.audit).filter(
      ({ run }) => !taken.has(run.run) && !this.#skips(run.run),
    );
    if (dispatcher && !this.#reason) await offer(jobs, this.#orders.concurrency, dispatcher, ownership);
    for (const job of dispatcher ? [] : jobs) {
      const { run, providers } = job.run;
      if (seats <= 0 || this.#reason) break;
      if (providers.some((provider) => paused.has(provider)) || (await ownership.isOwned(run))) continue;
      void this.#launch(job);
      taken.add(run);
      seats--;
    }

    const queued = runs.filter(({ run, status }) => status === "queued" && !taken.has(run)).length;
    onLook({
      working: this.#activeRuns.size - asleep.length,
      paused: asleep.length,
      queued,
      spent: this.#spendTracker.spent,
    });
    // In a fleet, a job in other hands may yet have to be taken over.
    const isMore = dispatcher ? jobs.length > 0 : isExpecting(runs.filter(({ run }) => !this.#skips(run)));
    return taken.size + this.#activeRuns.size > 0 || (!this.#reason && (!this.#orders.untilEmpty || isMore));
  }

  /** An offer may be old, so the run is judged as it stands now. One that is not taken is offered again. */
  async #take(handed: DispatchedRun): Promise<void> {
    const { store, ownership } = this.#deps;
    const { run, turn, signal } = handed;
    // This worker may still be losing the same run, from an earlier turn.
    await this.#activeRuns.get(run)?.done;
    const [job] = workItemsAmong(await store.summaries(run, 1), this.#orders.audit);
    const isWilling = !(this.#reason || this.#closing.signal.aborted || this.#skips(run) || this.#activeRuns.has(run));
    if (job && isWilling && !signal.aborted) await this.#launch(job, handed);
    // Had a frozen worker's lock outlasted this turn, nobody would offer the run again.
    if (await ownership.isOwned(run)) (await ownership.acquire(run, turn))?.();
  }

  #launch(job: WorkItem, handed?: DispatchedRun): Promise<void> {
    const activeRun = new ActiveRun();
    handed?.signal.addEventListener("abort", () => activeRun.stop.abort());
    const wake = (): void => this.#nap.abort();
    const observer: RunObserver = {
      hear: (event, run) => {
        this.#spendTracker.hear(run);
        activeRun.hear(event, run);
        // The next job can be on offer while this one is done.
        if (handed && event.type === "claimed") wake();
      },
      admit: (spend) => {
        const refusal = this.#spendTracker.refusal(spend);
        if (refusal === undefined) return;
        this.#reason ??= exhausted(refusal);
        activeRun.stop.abort();
      },
    };
    const clock = activeRun.clockOver(this.#deps.clock, wake);
    const done = this.#fly(job, activeRun, {
      observer,
      clock,
      signal: activeRun.stop.signal,
      turn: handed?.turn,
    }).finally(() => {
      this.#activeRuns.delete(job.run.run);
      wake();
    });
    this.#activeRuns.set(job.run.run, { activeRun, done });
    return done;
  }

  async #fly(job: WorkItem, activeRun: ActiveRun, watch: Watch): Promise<void> {
    try {
      if (this.#spendTracker.night.budget.max_cost_usd !== undefined && !job.run.priced) throw unpriced(job.run);
      const landed = await this.#deps.do(job, watch);
      if (!landed || watch.signal.aborted) return;
      this.#deps.onFinished(job, landed);
      const { reason } = landed;
      if (job.task !== "drive" || reason?.code === "after_failed") return;
      this.#breakdowns = reason && isBreakdown(reason, activeRun.wasAnswered) ? this.#breakdowns + 1 : 0;
      if (reason && this.#breakdowns >= MAX_BREAKDOWNS) this.#reason ??= brokenDown(reason);
    } catch (error) {
      const reason = reasonOf(error, job.run.run);
      if (reason.code === "fenced") this.#deps.onLost(job);
      else if (!watch.signal.aborted) await this.#skip(job, reason);
    }
  }

  async #skip(job: WorkItem, reason: Reason): Promise<void> {
    const { clock, nights, dispatcher, onFinished } = this.#deps;
    const { run } = job.run;
    const isKnown = this.#skipped.get(run)?.reason.message === reason.message;
    const until = dispatcher && !this.#orders.untilEmpty ? clock.now() + RETRY_MS : Infinity;
    this.#skipped.set(run, { until, reason });
    if (isKnown) return;
    onFinished(job, job.run, reason);
    // On a full disk this fails too, and the person has just been told why.
    await nights.add(() => ({ type: "skipped", run, reason })).catch(() => {});
  }

  #skips(run: string): boolean {
    return this.#deps.clock.now() < (this.#skipped.get(run)?.until ?? -Infinity);
  }
}
