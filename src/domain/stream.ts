import type { z } from "zod";
import { BelayError } from "./error.ts";
import { Stamp } from "./events.ts";
import { digest } from "./hash.ts";
import { type ChainPosition, followChain } from "./hash-chain.ts";
import type { Clock } from "./ports/clock.ts";
import type { Store } from "./ports/store.ts";

export interface StreamKind<Body, State> {
  /** The stream's name at the start of an error message, such as "The project's memory". */
  readonly title: string;
  readonly version: number;
  readonly body: z.ZodType<Body>;
  /** Folds all new events at once, without modifying `state`. */
  fold(state: State | undefined, events: readonly (Body & { readonly at: number })[]): State;
}

/** A hash chain of events that belongs to no run. Any number of processes may add to it, and none takes a lock. */
export interface Stream<Body, State> {
  read(): Promise<State>;
  /** Appends the event that `decide` returns, if any. `decide` is called again if another writer was first. */
  add(decide: (state: State) => Body | undefined): Promise<State>;
}

export function openStream<Body extends { readonly type: string }, State>(
  kind: StreamKind<Body, State>,
  name: string,
  { store, clock }: { readonly store: Store; readonly clock: Clock },
): Stream<Body, State> {
  let known: ChainPosition & { state: State } = { seq: 0, head: digest(name), state: kind.fold(undefined, []) };

  function parse(bytes: string): z.infer<typeof Stamp> & { body?: Body } {
    const json: unknown = JSON.parse(bytes);
    const stamp = Stamp.parse(json);
    return stamp.v > kind.version ? stamp : { ...stamp, body: kind.body.parse(json) };
  }

  async function catchUp(): Promise<typeof known> {
    const from = known;
    const stored = await store.stream(name, from.seq);
    if (stored.events.length === 0 && stored.head === (from.seq === 0 ? "" : from.head)) return from;
    const events = [...followChain(stored, from, parse, (fault) => damaged(kind.title, fault))].map(({ body, at }) => {
      if (!body) throw writtenByLaterVersion(kind.title);
      return { ...body, at };
    });
    known = { seq: from.seq + events.length, head: stored.head, state: kind.fold(from.state, events) };
    return known;
  }

  return {
    read: async () => (await catchUp()).state,
    async add(decide) {
      // A retry happens only when another writer has succeeded, so the writers as a whole make progress.
      for (;;) {
        const { seq, head, state } = await catchUp();
        const body = decide(state);
        if (!body) return state;
        const bytes = JSON.stringify({ ...body, v: kind.version, at: clock.now(), prev: head });
        const batch = { seq: seq + 1, events: [bytes], head: digest(bytes) };
        if ((await store.extend(name, batch)) === "written") return (await catchUp()).state;
      }
    },
  };
}

function damaged(title: string, fault: string): BelayError {
  const next = "Restore the state folder from a backup, or set BELAY_HOME to another folder.";
  return new BelayError("failed", "journal_damaged", `${title} is damaged: ${fault}.`, next);
}

function writtenByLaterVersion(title: string): BelayError {
  const message = `${title} was written by a later version of Belay.`;
  return new BelayError("blocked", "incompatible_version", message, "Upgrade Belay.");
}
