import { z } from "zod";
import { BelayError } from "../domain/error.ts";
import { answer, apply, approve, cancel, type Place, type Run, reject, resume, revise, status } from "../index.ts";
import { isQueueWorked } from "./api/views.ts";
import { PAGE_ACTIONS } from "./views.ts";

export const ActionRequest = z.strictObject({
  act: z.enum(PAGE_ACTIONS),
  /** What the person was looking at. */
  seen: z.strictObject({ status: z.string(), pending: z.string().nullable() }),
  /** An answer, a reason, a comment, or the name of a branch. */
  text: z.string().optional(),
});
export type ActionRequest = z.infer<typeof ActionRequest>;

/** Carries out a person's orders. Runs that can go on do so here, one at a time, unless a worker is there for them. */
export class ActionRunner {
  readonly #place: Place;
  readonly #driving = new Set<Promise<unknown>>();
  /** By run: why it could not go on here. */
  readonly troubles = new Map<string, string>();

  constructor(place: Place) {
    this.#place = place;
  }

  async obey(id: string, { act, seen, text }: ActionRequest): Promise<Run> {
    const place = this.#place;
    const now = await status(id, place);
    if (gist(now.status) !== gist(seen.status) || (now.pending?.id ?? null) !== seen.pending) {
      const message = "The run has moved on since this page showed it, so nothing was done.";
      throw new BelayError("failed", "stale_decision", message, "Look at how it stands now, and decide again.");
    }
    // The library checks the decision's id once more, in the same step as it records the answer.
    const deciding = { ...place, pending: seen.pending ?? "", later: true };
    switch (act) {
      case "approve": {
        const approved = await approve(id, { ...deciding, reason: text });
        // The plan of a queued task is approved for the night, and within its limits.
        return now.queue && now.pending?.kind === "plan" && !now.revises ? approved : this.#hand(approved);
      }
      case "answer":
        return this.#hand(await answer(id, text ?? "", deciding));
      case "reject":
        return this.#hand(await reject(id, { ...deciding, reason: text }));
      case "cancel":
        return cancel(id, place);
      case "resume":
        return this.#drive(now);
      case "revise":
        return this.#hand(await revise(id, { ...place, comment: text, later: true }));
      case "apply":
        return apply(id, { ...place, branch: text });
    }
  }

  /** Resolves once no run is driven here. Aborting the place's signal brings that about. */
  async rest(): Promise<void> {
    await Promise.all(this.#driving);
  }

  async #hand(run: Run): Promise<Run> {
    if (run.status !== "queued" || (await isQueueWorked(this.#place))) return run;
    return this.#drive(run, this.rest());
  }

  #drive(run: Run, turn = Promise.resolve()): Run {
    this.troubles.delete(run.run);
    const driving = turn
      .then(() => (this.#place.signal?.aborted ? undefined : resume(run.run, this.#place)))
      .catch((error: Error) =>
        this.troubles.set(run.run, `${error.message} ${error instanceof BelayError ? error.next : ""}`),
      )
      .finally(() => this.#driving.delete(driving));
    this.#driving.add(driving);
    return run;
  }
}

/** A run that passes from one of these to another has shown the person nothing new. */
function gist(status: string): string {
  return ["queued", "running", "waiting"].includes(status) ? "under way" : status;
}
