/** A run that has been handed to one worker of a fleet. */
export interface DispatchedRun {
  readonly run: string;
  /** This increases each time that the run is handed out. */
  readonly turn: number;
  /** Aborts when the worker is presumed dead and the run has gone to another. */
  readonly signal: AbortSignal;
}

/** Hands each offered run to one worker with a free slot, and to another if that one stops responding. */
export interface Dispatcher {
  /** Does nothing if the run is already offered or handed out. An offer may be lost in an outage. */
  offer(run: string): Promise<void>;
  /** Takes runs until `signal` aborts, and resolves when the last `take` has. */
  serve(slots: number, take: (handed: DispatchedRun) => Promise<void>, signal: AbortSignal): Promise<void>;
}
