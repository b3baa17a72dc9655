import type { Usage } from "../domain/budget.ts";
import type { Clock } from "../domain/ports/clock.ts";
import type { Dispatcher } from "../domain/ports/dispatcher.ts";
import type { Ownership, Store } from "../domain/ports/store.ts";
import type { Reason } from "../domain/reason.ts";
import type { Summary } from "../domain/run.ts";
import type { RunObserver } from "../kernel/journal.ts";
import type { Nights } from "./nights.ts";
import type { WorkItem } from "./order.ts";

/** What a job runs under. */
export interface Watch {
  readonly observer: RunObserver;
  readonly clock: Clock;
  readonly signal: AbortSignal;
  /** In which the dispatcher handed it out. */
  readonly turn?: number;
}

/** All that a worker needs of the world. */
export interface WorkerDeps {
  readonly store: Store;
  readonly ownership: Ownership;
  readonly clock: Clock;
  readonly nights: Nights;
  /** With one, the worker offers the jobs that it would have taken, and takes those that it is handed. */
  readonly dispatcher?: Dispatcher;
  /** Takes a job as far as it goes, and gives the run as it then stands; nothing if another process has it. */
  do(job: WorkItem, watch: Watch): Promise<Summary | undefined>;
  /** `trouble` is why the job could not be done. The run is then as it was. */
  onFinished(job: WorkItem, run: Summary, trouble?: Reason): void;
  /** Another process has taken the run over, and the store refused what this one had to add. */
  onLost(job: WorkItem): void;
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

export interface WorkerOptions {
  readonly concurrency: number;
  readonly untilEmpty: boolean;
  readonly audit: boolean;
}
