/** A run, in the hands of one worker of a fleet. */
export interface DispatchedRun {
  readonly run: string;
  /** Higher each time that the run is handed out. */
  readonly turn: number;
  /** Aborts once the worker is thought dead, and the run is another's. */
  readonly signal: AbortSignal;
}

/** Hands each run that is offered to one worker with a free seat, and to another if that one falls silent. */
export interface Dispatcher {
  /** It does nothing for a run that is offered or handed out already, and may be lost in an outage. */
  offer(run: string): Promise<void>;
  /** Takes runs until `signal` aborts, and resolves when the last `take` has. */
  serve(seats: number, take: (handed: DispatchedRun) => Promise<void>, signal: AbortSignal): Promise<void>;
}
