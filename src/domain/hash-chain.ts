import { digest } from "./hash.ts";
import type { StoredChain } from "./ports/store.ts";

/** A chain's length, and the hash that its next event must name. For a new chain, that is the hash of its name. */
export interface ChainPosition {
  readonly seq: number;
  readonly head: string;
}

/**
 * Yields the events that continue a hash chain one at a time, so that a long chain is never all in memory. An event is
 * yielded only after the next link has confirmed its hash. A damaged event is an error, and is never skipped.
 */
export function* followChain<Event extends { readonly prev: string }>(
  stored: StoredChain,
  from: ChainPosition,
  read: (bytes: string, seq: number) => Event,
  damaged: (fault: string) => Error,
): Generator<Event, void> {
  let { seq, head } = from;
  let unconfirmed: Event | undefined;
  for (const bytes of stored.events) {
    let event: Event;
    try {
      event = read(bytes, ++seq);
    } catch {
      throw damaged(`event ${seq} cannot be read`);
    }
    if (event.prev !== head) throw damaged(`event ${seq} does not follow from the one before it`);
    if (unconfirmed) yield unconfirmed;
    unconfirmed = event;
    head = digest(bytes);
  }
  if (head !== stored.head) throw damaged("its last event is missing or altered");
  if (unconfirmed) yield unconfirmed;
}
