import { once } from "node:events";
import type { Event } from "../domain/events.ts";
import { providerOf } from "../domain/grant.ts";
import type { Clock } from "../domain/ports/clock.ts";
import type { RunState } from "../kernel/fold.ts";

/** A job in a worker's hands. While it waits for its provider it gives up its seat, and then it needs one again. */
export class ActiveRun {
  readonly stop = new AbortController();
  /** The server that it last asked. */
  provider = "";
  /** Whether its last request got a reply, and no fault. */
  wasAnswered = false;
  #sleepers = 0;
  readonly #seats = new EventTarget();
  #wantsSeat = false;

  get isSeated(): boolean {
    return this.#sleepers === 0;
  }

  get wantsSeat(): boolean {
    return this.#wantsSeat;
  }

  seat(): void {
    this.#wantsSeat = false;
    this.#seats.dispatchEvent(new globalThis.Event("seat"));
  }

  hear(event: Event, run: RunState): void {
    if (event.type === "outcome" && event.response.effect === "model")
      this.wasAnswered = "calls" in event.response.output;
    if (event.type !== "intent" && event.type !== "claimed") return;
    const input = event.type === "intent" ? event.request.input : {};
    const { models } = run.started.grant;
    const model = "model" in input ? models.find(({ id }) => id === input.model) : undefined;
    const asked = model ?? (this.provider ? undefined : models[0]);
    if (asked) this.provider = providerOf(asked);
  }

  /** The clock for its run, which sleeps only to wait out a provider. `onChange` is told when a seat may change hands. */
  clockOver(clock: Clock, onChange: () => void): Clock {
    return {
      now: () => clock.now(),
      sleep: async (ms, signal) => {
        this.#sleepers++;
        onChange();
        try {
          await clock.sleep(ms, signal);
          this.#wantsSeat = true;
          onChange();
          await once(this.#seats, "seat", { signal });
        } finally {
          this.#sleepers--;
        }
      },
    };
  }
}
