import { BelayError } from "../domain/error.ts";
import type { Reason } from "../domain/reason.ts";
import { type Summary, withRunId } from "../domain/run.ts";

export const MAX_BREAKDOWNS = 3;
/** These reason codes would stop the next task too. */
const BREAKDOWNS = ["environment", "sandbox_unavailable", "model_error", "agent_error"];
const CONTINUE = "The remaining tasks stay queued. Continue with belay work";

export const DEADLINE: Reason = { code: "deadline", message: "The night's deadline has passed.", next: CONTINUE };

export function exhausted(message: string): Reason {
  return { code: "budget_exhausted", message, next: CONTINUE };
}

/** A model that replies, however badly, does not count as a broken environment. */
export function isEnvironmentFailure({ code }: Reason, wasAnswered: boolean): boolean {
  return BREAKDOWNS.includes(code) && !(code === "model_error" && wasAnswered);
}

export function brokenEnvironmentReason(last: Reason): Reason {
  const message = `${MAX_BREAKDOWNS} runs in a row met a broken environment. The last: ${last.message}`;
  return { code: "environment", message, next: "Fix the environment (belay doctor may help), then run belay work" };
}

export function unpriced({ model }: Summary): BelayError {
  const message = `The night's budget has max_cost_usd, and ${model} has no known price.`;
  return new BelayError(
    "blocked",
    "no_price",
    message,
    "State it under `prices` in your config.yaml, and queue the task again.",
  );
}

/** Turns any error into a reason, so that one run's failure, even a bug in Belay, does not stop the others. */
export function reasonOf(error: unknown, run: string): Reason {
  const bug = { code: "internal", message: String(error), next: "To see it again: BELAY_DEBUG=1 belay resume RUN" };
  const { code, message, next } = error instanceof BelayError ? error : bug;
  return { code, message, next: withRunId(run, next) };
}
