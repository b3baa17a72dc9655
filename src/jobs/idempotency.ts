import type { Answer } from "../agent/tools/support/answer.ts";
import type { ActionCall, BoundAction } from "./bound-actions.ts";
import { expectedErrorMessage, type JobContext, runCommand } from "./context.ts";
import { mark, markOf } from "./ledger.ts";
import { failingProofs } from "./proofs.ts";
import { isUnchanged } from "./source.ts";

export type KeyedAction = ActionCall & BoundAction & { readonly key: string };

const DONE: Answer = { status: "ok", note: "It has happened, and was not done again." };
const UNKNOWN: Answer = { status: "unknown", note: "It was cut off, and nothing shows that it happened." };

/** Tells whether some run began the action, its result is unknown, and repeating it could do harm. */
export async function isInDoubt({ action, key }: KeyedAction, context: JobContext): Promise<boolean> {
  return "repeatable" in action && !action.repeatable && (await markOf(context, key)) === "attempted";
}

/** Performs an action once across crashes, timeouts and runs. `answer` is a person's ruling on an earlier attempt. */
export async function performOnce(
  bound: KeyedAction,
  answer: string | undefined,
  context: JobContext,
  signal: AbortSignal,
): Promise<Answer> {
  const { action, itemState, key, recover } = bound;
  if (action.effect === "read") {
    const result = await bound.do(key, signal);
    return result.status === "unknown" ? { ...result, status: "error" } : result;
  }
  // Built-in file actions can be checked on the disk. All other actions are tracked in the ledger.
  const was = recover ? undefined : await markOf(context, key);
  const isAnswered = itemState.doubts > 0;
  if (was === "acted" || (isAnswered && answer === "done")) return recordDone(bound, DONE, context);
  if (was === "attempted" && (await hasHappened(bound, context, signal))) return recordDone(bound, DONE, context);
  if (!isAnswered && (await isInDoubt(bound, context))) return UNKNOWN;
  if (itemState.changes.length === 0 && !(await isUnchanged(context, itemState.item, signal)))
    return { status: "transient", note: "The item has changed since it was read, so nothing was done." };

  if (!recover) await mark(context, key, "attempted");
  const result = await bound.do(key, signal);
  if (result.status === "ok") return recordDone(bound, result, context);
  if (result.status === "unknown")
    return (await hasHappened(bound, context, signal)) ? recordDone(bound, DONE, context) : result;
  if (!recover) await mark(context, key, "refused");
  return result;
}

/** Finds the result of an action that a crash interrupted. Returns undefined if it is safe to repeat. */
export async function recoverAction(
  bound: KeyedAction,
  context: JobContext,
  signal: AbortSignal,
): Promise<Answer | undefined> {
  if (bound.action.effect === "read") return undefined;
  if (await hasHappened(bound, context, signal)) return recordDone(bound, DONE, context);
  return (await isInDoubt(bound, context)) ? UNKNOWN : undefined;
}

/** Asks the target. With no status command, the action happened if the proofs that failed before it now hold. */
async function hasHappened(
  { status, itemState, key, recover }: KeyedAction,
  context: JobContext,
  signal: AbortSignal,
): Promise<boolean> {
  if (recover) return (await recover().catch(expectedErrorMessage)) === true;
  const was = await markOf(context, key);
  if (was !== "attempted") return was === "acted";
  if (status) return (await runCommand(context, status, signal, { key })).exitCode === 0;
  const { proofs } = context.journal.state.grant.bindings;
  const relevant =
    itemState.failedBefore?.filter(
      (name) => !["audit_event", "source_unchanged"].includes(proofs[name]?.check ?? ""),
    ) ?? [];
  return (
    relevant.length > 0 &&
    itemState.changes.length === 0 &&
    (await failingProofs(context, itemState.item, relevant, signal)).size === 0
  );
}

/** Records a completed action in the ledger and the audit log. It is safe to repeat. */
async function recordDone(bound: KeyedAction, answer: Answer, context: JobContext): Promise<Answer> {
  const { name, itemState, key, recover } = bound;
  const { journal, files } = context;
  const { passport, bindings } = journal.state.grant;
  if (!recover) await mark(context, key, "acted");
  if (bindings.audit_log && !(await files.mentions(bindings.audit_log, key))) {
    const at = new Date(journal.deps.clock.now()).toISOString();
    const { item } = itemState;
    const event = { at, agent_id: passport.agent_id, run: journal.id, item: item.name, item_key: item.key };
    await files.append(bindings.audit_log, JSON.stringify({ ...event, action: name, key }));
  }
  return answer;
}
