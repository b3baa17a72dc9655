import type { Handed } from "../domain/ports/dispatcher.ts";
import type { Reason } from "../domain/reason.ts";
import type { Minder } from "../kernel/journal.ts";
import { Flight } from "./active-run.ts";
import type { NightState } from "./nights.ts";
import { isExpecting, type Job, jobsAmong, offer } from "./order.ts";
import { brokenDown, DEADLINE, exhausted, isBreakdown, MAX_BREAKDOWNS, reasonOf, unpriced } from "./reasons.ts";
import { Purse } from "./spend-tracker.ts";
import type { Crew, Orders, Watch } from "./worker-deps.ts";

const LOOK_MS = 1000;
/** Every worker of a fleet reads every run, so they look less often as the runs grow, unless a budget needs the news. */
const FLEET_LOOK = { msForEachRun: 10, longestMs: 10_000 };
/** In a fleet, a job that this machine could not do may only have lacked a `git fetch`. */
const RETRY_MS = 60_000;

/** Works through the queue for one night. All that it knows is in the store, so it can be killed at any instant. */
export class Worker {
  readonly #crew: Crew;
  readonly #purse: Purse;
  readonly #orders: Orders;
  readonly #flights = new Map<string, { flight: Flight; done: Promise<void> }>();
  /** Jobs that failed, which are left for a person or another worker. */
  readonly #skipped = new Map<string, { until: number; reason: Reason }>();
  /** Aborts once no more is to be taken from the dispatcher. */
  readonly #closing = new AbortController();
  #breakdowns = 0;
  #napMs = LOOK_MS;
  #reason?: Reason;
  #nap = new AbortController();

  constructor(crew: Crew, night: NightState, orders: Orders) {
    this.#crew = crew;
    this.#purse = new Purse(night);
    this.#orders = orders;
  }

  /** Gives the reason why the night stopped with work left, if it did. After `interrupt` the night is not over. */
  async work(interrupt: AbortSignal): Promise<Reason | undefined> {
    const { clock, nights, dispatcher } = this.#crew;
    const failed = new AbortController();
    let serving: Promise<void> | undefined;
    try {
      while (!interrupt.aborted) {
        failed.signal.throwIfAborted();
        this.#nap = new AbortController();
        const leftMs = (this.#purse.night.deadline?.at ?? Infinity) - clock.now();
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
      for (const { flight } of this.#flights.values()) flight.stop.abort();
      await Promise.all([serving, ...[...this.#flights.values()].map(({ done }) => done)]);
    }
    // One machine's broken environment does not end the night of a fleet.
    const isOver = !interrupt.aborted && !(dispatcher && this.#reason?.code === "environment");
    if (isOver) await nights.add(() => ({ type: "ended", reason: this.#reason, spent: this.#purse.spent }));
    return this.#reason;
  }

  /** Fills the free seats, or offers jobs for the fleet's, and says whether there is cause to go on. */
  async #look(): Promise<boolean> {
    const { store, ownership, nights, dispatcher, onLook, queueDue } = this.#crew;
    if (!this.#reason) await queueDue();
    // A flight that lands during this look may free work that the look does not show.
    const taken = new Set(this.#flights.keys());
    // A fleet has one night, whose limits any of its workers may set.
    const night = (dispatcher && (await nights.read())) ?? this.#purse.night;
    // The night before may have left successes unaudited.
    const runs = await store.recent((this.#orders.audit ? night.previous : undefined) ?? night.began);
    this.#purse.count(night, runs);
    const isRelaxed = dispatcher && Object.keys(night.budget).length === 0;
    this.#napMs = Math.max(
      LOOK_MS,
      isRelaxed ? Math.min(runs.length * FLEET_LOOK.msForEachRun, FLEET_LOOK.longestMs) : 0,
    );

    const flights = [...this.#flights.values()].map(({ flight }) => flight);
    const asleep = flights.filter(({ isSeated }) => !isSeated);
    const paused = new Set(asleep.map(({ provider }) => provider));
    let seats = this.#orders.concurrency - flights.length + asleep.length;
    for (const flight of asleep) {
      if (this.#reason) flight.stop.abort();
      else if (flight.wantsSeat && seats-- > 0) flight.seat();
    }
    const jobs = jobsAmong(runs, this.#orders.audit).filter(({ run }) => !taken.has(run.run) && !this.#skips(run.run));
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
    onLook({ working: this.#flights.size - asleep.length, paused: asleep.length, queued, spent: this.#purse.spent });
    // In a fleet, a job in other hands may yet have to be taken over.
    const isMore = dispatcher ? jobs.length > 0 : isExpecting(runs.filter(({ run }) => !this.#skips(run)));
    return taken.size + this.#flights.size > 0 || (!this.#reason && (!this.#orders.untilEmpty || isMore));
  }

  /** An offer may be old, so the run is judged as it stands now. One that is not taken is offered again. */
  async #take(handed: Handed): Promise<void> {
    const { store, ownership } = this.#crew;
    const { run, turn, signal } = handed;
    // This worker may still be losing the same run, from an earlier turn.
    await this.#flights.get(run)?.done;
    const [job] = jobsAmong(await store.summaries(run, 1), this.#orders.audit);
    const isWilling = !(this.#reason || this.#closing.signal.aborted || this.#skips(run) || this.#flights.has(run));
    if (job && isWilling && !signal.aborted) await this.#launch(job, handed);
    // Had a frozen worker's lock outlasted this turn, nobody would offer the run again.
    if (await ownership.isOwned(run)) (await ownership.acquire(run, turn))?.();
  }

  #launch(job: Job, handed?: Handed): Promise<void> {
    const flight = new Flight();
    handed?.signal.addEventListener("abort", () => flight.stop.abort());
    const wake = (): void => this.#nap.abort();
    const minder: Minder = {
      hear: (event, run) => {
        this.#purse.hear(run);
        flight.hear(event, run);
        // The next job can be on offer while this one is done.
        if (handed && event.type === "claimed") wake();
      },
      admit: (spend) => {
        const refusal = this.#purse.refusal(spend);
        if (refusal === undefined) return;
        this.#reason ??= exhausted(refusal);
        flight.stop.abort();
      },
    };
    const clock = flight.clockOver(this.#crew.clock, wake);
    const done = this.#fly(job, flight, { minder, clock, signal: flight.stop.signal, turn: handed?.turn }).finally(
      () => {
        this.#flights.delete(job.run.run);
        wake();
      },
    );
    this.#flights.set(job.run.run, { flight, done });
    return done;
  }

  async #fly(job: Job, flight: Flight, watch: Watch): Promise<void> {
    try {
      if (this.#purse.night.budget.max_cost_usd !== undefined && !job.run.priced) throw unpriced(job.run);
      const landed = await this.#crew.do(job, watch);
      if (!landed || watch.signal.aborted) return;
      this.#crew.onLanded(job, landed);
      const { reason } = landed;
      if (job.task !== "drive" || reason?.code === "after_failed") return;
      this.#breakdowns = reason && isBreakdown(reason, flight.wasAnswered) ? this.#breakdowns + 1 : 0;
      if (reason && this.#breakdowns >= MAX_BREAKDOWNS) this.#reason ??= brokenDown(reason);
    } catch (error) {
      const reason = reasonOf(error, job.run.run);
      if (reason.code === "fenced") this.#crew.onLost(job);
      else if (!watch.signal.aborted) await this.#skip(job, reason);
    }
  }

  async #skip(job: Job, reason: Reason): Promise<void> {
    const { clock, nights, dispatcher, onLanded } = this.#crew;
    const { run } = job.run;
    const isKnown = this.#skipped.get(run)?.reason.message === reason.message;
    const until = dispatcher && !this.#orders.untilEmpty ? clock.now() + RETRY_MS : Infinity;
    this.#skipped.set(run, { until, reason });
    if (isKnown) return;
    onLanded(job, job.run, reason);
    // On a full disk this fails too, and the person has just been told why.
    await nights.add(() => ({ type: "skipped", run, reason })).catch(() => {});
  }

  #skips(run: string): boolean {
    return this.#crew.clock.now() < (this.#skipped.get(run)?.until ?? -Infinity);
  }
}
