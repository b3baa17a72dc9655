import type { InboxMessage, Summary } from "../run.ts";

export interface Batch {
  /** The `seq` of the first of `events`. */
  readonly seq: number;
  readonly events: readonly string[];
  /** The hash of the last event, without which a chain that lost its end would look whole. */
  readonly head: string;
  readonly artifacts: ReadonlyMap<string, Uint8Array>;
  readonly summary: Summary;
  /** False: it must outlive the process, and may be lost in a power cut until a later batch is flushed. */
  readonly flush: boolean;
  /** The letters that these events answer. */
  readonly read: readonly number[];
}

/** Stored events in order, and the hash of the last. The hash is empty where nothing was ever written. */
export type Links = Pick<Batch, "events" | "head">;

export interface Store {
  /** All or nothing, and on disk when it resolves. `fenced`: another owner has written at that place. */
  append(run: string, batch: Batch): Promise<"written" | "fenced">;
  /** The stored bytes of each event, in order. */
  chain(run: string): Promise<Links>;
  artifact(ref: string): Promise<Buffer | undefined>;
  /** Of the runs whose ids start with `prefix`, the newest first. */
  summaries(prefix: string, limit?: number): Promise<readonly Summary[]>;
  /** Of the runs that are open or have ended since then, the oldest first. Older runs cost it nothing. */
  recent(since: number): Promise<readonly Summary[]>;

  /** The events after the first `after` of a named stream, which belongs to no run and has no owner. */
  stream(name: string, after: number): Promise<Links>;
  /** As `append`. `fenced`: someone else was quicker, so read again and decide again. */
  extend(name: string, batch: Pick<Batch, "seq" | "events" | "head">): Promise<"written" | "fenced">;

  post(run: string, letter: InboxMessage): Promise<number>;
  inbox(run: string): Promise<readonly { readonly id: number; readonly letter: InboxMessage }[]>;
}

/** A store that can also be listed and filled whole, as a copy needs. */
export interface Archive extends Store {
  streams(): Promise<readonly string[]>;
  /** Of every artifact. */
  refs(): Promise<readonly string[]>;
  keep(artifacts: Batch["artifacts"]): Promise<void>;
}

/** One lock for each run, which the system frees when its holder dies. */
export interface Ownership {
  /**
   * A function that gives the lock back, or undefined if another process holds it. A worker names the `turn` in which
   * the run was handed to it, and so displaces a worker of an earlier turn, which may be frozen and not dead.
   */
  acquire(run: string, turn?: number): Promise<(() => void) | undefined>;
  isOwned(run: string): Promise<boolean>;
}
