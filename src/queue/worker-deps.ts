import type { Usage } from "../domain/budget.ts";
import type { Clock } from "../domain/ports/clock.ts";
import type { Dispatcher } from "../domain/ports/dispatcher.ts";
import type { Ownership, Store } from "../domain/ports/store.ts";
import type { Reason } from "../domain/reason.ts";
import type { Summary } from "../domain/run.ts";
import type { RunObserver } from "../kernel/journal.ts";
import type { Nights } from "./nights.ts";
import type { WorkItem } from "./work-items.ts";

/** The worker observes and controls a run through these. */
export interface RunControls {
  readonly observer: RunObserver;
  readonly clock: Clock;
  readonly signal: AbortSignal;
  /** This is the dispatcher's turn number, if the dispatcher handed out the run. */
  readonly turn?: number;
}

export interface WorkerDeps {
  readonly store: Store;
  readonly ownership: Ownership;
  readonly clock: Clock;
  readonly nights: Nights;
  /** With a dispatcher, the worker offers it the runs that it would have taken, and takes those it is handed. */
  readonly dispatcher?: Dispatcher;
  /** Takes a run as far as it goes and returns its summary, or undefined if another process owns it. */
  do(item: WorkItem, controls: RunControls): Promise<Summary | undefined>;
  /** `trouble` says why the work could not be done, in which case the run is unchanged. */
  onFinished(item: WorkItem, run: Summary, trouble?: Reason): void;
  /** Is called when another process has taken the run over, so the store refused this worker's write. */
  onLost(item: WorkItem): void;
  onPoll(outlook: WorkerStats): void;
  queueDue(): Promise<void>;
}

export interface WorkerStats {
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
