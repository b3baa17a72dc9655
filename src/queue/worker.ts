import type { Spend, Usage } from "../domain/budget.ts";
import type { Reason } from "../domain/effects.ts";
import { BelayError } from "../domain/error.ts";
import type { Clock } from "../domain/ports/clock.ts";
import type { Ownership, Store } from "../domain/ports/store.ts";
import { naming, type Summary } from "../domain/run.ts";
import type { Minder } from "../kernel/journal.ts";
import { overspend } from "../kernel/spend.ts";
import { Flight } from "./flight.ts";
import { isOfNight, type NightState, type Nights, spentIn } from "./nights.ts";
import { isExpecting, type Job, jobsAmong } from "./order.ts";

const LOOK_MS = 1000;
const MAX_BREAKDOWNS = 3;
/** Reasons that the next task would meet as well. */
const BREAKDOWNS = ["environment", "sandbox_unavailable", "model_error", "agent_error"];

/** What a job runs under. */
export interface Watch {
  readonly minder: Minder;
  readonly clock: Clock;
  readonly signal: AbortSignal;
}

export interface Crew {
  readonly store: Store;
  readonly ownership: Ownership;
  readonly clock: Clock;
  readonly nights: Nights;
  /** Takes a job as far as it goes, and gives the run as it then stands; nothing if another process has it. */
  do(job: Job, watch: Watch): Promise<Summary | undefined>;
  /** `trouble` is why the job could not be done. The run is then as it was. */
  onLanded(job: Job, run: Summary, trouble?: Reason): void;
  onLook(outlook: Outlook): void;
  /** Queues the jobs whose time has come. */
  queueDue(): Promise<void>;
}

export interface Outlook {
  readonly working: number;
  readonly paused: number;
  readonly queued: number;
  readonly spent: Usage;
}

export interface Orders {
  readonly concurrency: number;
  readonly untilEmpty: boolean;
  readonly audit: boolean;
}

/** Works through the queue for one night. All that it knows is in the store, so it can be killed at any instant. */
export class Worker {
  readonly #crew: Crew;
  readonly #night: NightState;
  readonly #orders: Orders;
  readonly #flights = new Map<string, { flight: Flight; done: Promise<void> }>();
  readonly #usages = new Map<string, { at: number; usage: Usage }>();
  /** Jobs that failed, which are left for a person or the next worker. */
  readonly #skipped = new Set<string>();
  #breakdowns = 0;
  #reason?: Reason;
  #nap = new AbortController();

  constructor(crew: Crew, night: NightState, orders: Orders) {
    this.#crew = crew;
    this.#night = night;
    this.#orders = orders;
  }

  /** Gives the reason why the night stopped with work left, if it did. After `interrupt` the night is not over. */
  async work(interrupt: AbortSignal): Promise<Reason | undefined> {
    const { clock, nights } = this.#crew;
    try {
      while (!interrupt.aborted) {
        this.#nap = new AbortController();
        const leftMs = (this.#night.deadline?.at ?? Infinity) - clock.now();
        if (leftMs <= 0) this.#reason ??= DEADLINE;
        if (leftMs <= 0 || !(await this.#look())) break;
        // The nap ends early by being aborted.
        await clock.sleep(Math.min(LOOK_MS, leftMs), AbortSignal.any([interrupt, this.#nap.signal])).catch(() => {});
      }
    } finally {
      for (const { flight } of this.#flights.values()) flight.stop.abort();
      await Promise.all([...this.#flights.values()].map(({ done }) => done));
    }
    if (!interrupt.aborted) await nights.add(() => ({ type: "ended", reason: this.#reason, spent: this.#spent() }));
    return this.#reason;
  }

  /** Fills the free seats, and says whether there is cause to go on. */
  async #look(): Promise<boolean> {
    const { store, ownership, onLook, queueDue } = this.#crew;
    if (!this.#reason) await queueDue();
    // A flight that lands during this look may free work that the look does not show.
    const taken = new Set(this.#flights.keys());
    const { began, previous = began } = this.#night;
    // The night before may have left successes unaudited.
    const runs = await store.recent(this.#orders.audit ? previous : began);
    for (const { run, usage, updated_at: at } of runs.filter((each) => isOfNight(each, began)))
      if (Date.parse(at) > (this.#usages.get(run)?.at ?? 0)) this.#usages.set(run, { at: Date.parse(at), usage });

    const flights = [...this.#flights.values()].map(({ flight }) => flight);
    const asleep = flights.filter(({ isSeated }) => !isSeated);
    const paused = new Set(asleep.map(({ provider }) => provider));
    let seats = this.#orders.concurrency - flights.length + asleep.length;
    for (const flight of asleep) {
      if (this.#reason) flight.stop.abort();
      else if (flight.wantsSeat && seats-- > 0) flight.seat();
    }
    for (const job of jobsAmong(runs, this.#orders.audit)) {
      const { run, providers } = job.run;
      if (seats <= 0 || this.#reason) break;
      if (taken.has(run) || this.#skipped.has(run) || providers.some((provider) => paused.has(provider))) continue;
      if (await ownership.isOwned(run)) continue;
      this.#launch(job);
      taken.add(run);
      seats--;
    }

    const queued = runs.filter(({ run, status }) => status === "queued" && !taken.has(run)).length;
    onLook({ working: this.#flights.size - asleep.length, paused: asleep.length, queued, spent: this.#spent() });
    const movable = runs.filter(({ run }) => !this.#skipped.has(run));
    return taken.size > 0 || (!this.#reason && (!this.#orders.untilEmpty || isExpecting(movable)));
  }

  #launch(job: Job): void {
    const flight = new Flight();
    const wake = (): void => this.#nap.abort();
    const minder: Minder = {
      hear: (event, run) => {
        if (!run.ended || run.ended.at >= this.#night.began)
          this.#usages.set(event.run, { at: run.at, usage: run.usage });
        flight.hear(event, run);
      },
      admit: (spend) => {
        if (!this.#affords(spend)) flight.stop.abort();
      },
    };
    const watch = { minder, clock: flight.clockOver(this.#crew.clock, wake), signal: flight.stop.signal };
    const done = this.#fly(job, flight, watch).finally(() => {
      this.#flights.delete(job.run.run);
      wake();
    });
    this.#flights.set(job.run.run, { flight, done });
  }

  async #fly(job: Job, flight: Flight, watch: Watch): Promise<void> {
    const { run, priced } = job.run;
    try {
      if (this.#night.budget.max_cost_usd !== undefined && !priced) throw unpriced(job.run);
      const landed = await this.#crew.do(job, watch);
      if (!landed || watch.signal.aborted) return;
      this.#crew.onLanded(job, landed);
      const code = landed.reason?.code ?? "";
      // A model that answers, however badly, is no broken environment.
      const isBreakdown = BREAKDOWNS.includes(code) && !(code === "model_error" && flight.wasAnswered);
      if (job.task === "drive" && code !== "after_failed") this.#tally(isBreakdown ? landed.reason : null);
    } catch (error) {
      if (watch.signal.aborted) return;
      const reason = reasonOf(error, run);
      this.#skipped.add(run);
      this.#crew.onLanded(job, job.run, reason);
      // On a full disk this fails too, and the person has just been told why.
      await this.#crew.nights.add(() => ({ type: "skipped", run, reason })).catch(() => {});
    }
  }

  #tally(breakdown: Reason | null): void {
    this.#breakdowns = breakdown ? this.#breakdowns + 1 : 0;
    if (!breakdown || this.#breakdowns < MAX_BREAKDOWNS) return;
    const message = `${MAX_BREAKDOWNS} runs in a row met a broken environment. The last: ${breakdown.message}`;
    this.#reason ??= { code: "environment", message, next: "Mend that (belay doctor may help), then belay work" };
  }

  #affords(spend: Spend): boolean {
    const isFree = !(spend.model_calls || spend.tokens || spend.cost_usd);
    const passed = isFree ? undefined : overspend(this.#spent(), spend, this.#night.budget);
    const message = passed?.message.replace("the budget", "the night's budget");
    if (message) this.#reason ??= { code: "budget_exhausted", message, next: GO_ON };
    return !passed;
  }

  #spent(): Usage {
    return spentIn(
      this.#night,
      [...this.#usages.values()].map(({ usage }) => usage),
    );
  }
}

const GO_ON = "What is left is queued, and loses nothing. Go on with belay work";
const DEADLINE: Reason = { code: "deadline", message: "The night's deadline came.", next: GO_ON };

function unpriced({ model }: Summary): BelayError {
  const message = `The night's budget has max_cost_usd, and ${model} has no known price.`;
  return new BelayError(
    "blocked",
    "no_price",
    message,
    "State it under `prices` in your config.yaml, and queue the task again.",
  );
}

/** One run's fault, even a bug of Belay's, must not cost the others their night. */
function reasonOf(error: unknown, run: string): Reason {
  const bug = { code: "internal", message: String(error), next: "To see it again: BELAY_DEBUG=1 belay resume RUN" };
  const { code, message, next } = error instanceof BelayError ? error : bug;
  return { code, message, next: naming(run, next) };
}
