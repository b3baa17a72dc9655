import type { Answer } from "../agent/tools/answer.ts";
import type { ActionCall, BoundAction } from "./bound-actions.ts";
import { faultIn, type JobContext, runCommand } from "./context.ts";
import { mark, markOf } from "./ledger.ts";
import { failingProofs } from "./proofs.ts";
import { isUnchanged } from "./source.ts";

/** How an action comes to happen once, across crashes, timeouts and runs. */

export type Keyed = ActionCall & BoundAction & { readonly key: string };

const DONE: Answer = { status: "ok", note: "It has happened, and was not done again." };
const UNKNOWN: Answer = { status: "unknown", note: "It was cut off, and nothing shows that it happened." };

/** Whether this run or an earlier one began it, nobody saw its end, and a second time could do harm. */
export async function isInDoubt({ action, key }: Keyed, context: JobContext): Promise<boolean> {
  return "repeatable" in action && !action.repeatable && (await markOf(context, key)) === "attempted";
}

/** `answer` is what a person said of an attempt that was cut off. */
export async function carryOut(
  bound: Keyed,
  answer: string | undefined,
  context: JobContext,
  signal: AbortSignal,
): Promise<Answer> {
  const { action, own, key, recover } = bound;
  if (action.effect === "read") {
    const result = await bound.do(key, signal);
    return result.status === "unknown" ? { ...result, status: "error" } : result;
  }
  // Belay's own file actions leave their record on the disk, and the others in the ledger.
  const was = recover ? undefined : await markOf(context, key);
  const isAnswered = own.doubts > 0;
  if (was === "acted" || (isAnswered && answer === "done")) return noted(bound, DONE, context);
  if (was === "attempted" && (await hasHappened(bound, context, signal))) return noted(bound, DONE, context);
  if (!isAnswered && (await isInDoubt(bound, context))) return UNKNOWN;
  if (own.changes.length === 0 && !(await isUnchanged(context, own.item, signal)))
    return { status: "transient", note: "The item has changed since it was read, so nothing was done." };

  if (!recover) await mark(context, key, "attempted");
  const result = await bound.do(key, signal);
  if (result.status === "ok") return noted(bound, result, context);
  if (result.status === "unknown")
    return (await hasHappened(bound, context, signal)) ? noted(bound, DONE, context) : result;
  if (!recover) await mark(context, key, "refused");
  return result;
}

/** After a crash. Undefined where it is safe to do again. */
export async function afterCut(bound: Keyed, context: JobContext, signal: AbortSignal): Promise<Answer | undefined> {
  if (bound.action.effect === "read") return undefined;
  if (await hasHappened(bound, context, signal)) return noted(bound, DONE, context);
  return (await isInDoubt(bound, context)) ? UNKNOWN : undefined;
}

/** Asks the target. With no way to ask, the proofs tell, if one that only the action could mend did not hold before it. */
async function hasHappened(
  { status, own, key, recover }: Keyed,
  context: JobContext,
  signal: AbortSignal,
): Promise<boolean> {
  if (recover) return (await recover().catch(faultIn)) === true;
  const was = await markOf(context, key);
  if (was !== "attempted") return was === "acted";
  if (status) return (await runCommand(context, status, signal, { key })).exitCode === 0;
  const { proofs } = context.journal.state.grant.bindings;
  const telling =
    own.lacked?.filter((name) => !["audit_event", "source_unchanged"].includes(proofs[name]?.check ?? "")) ?? [];
  return (
    telling.length > 0 &&
    own.changes.length === 0 &&
    (await failingProofs(context, own.item, telling, signal)).size === 0
  );
}

/** Safe to repeat. */
async function noted({ name, own, key, recover }: Keyed, answer: Answer, context: JobContext): Promise<Answer> {
  const { journal, files } = context;
  const { passport, bindings } = journal.state.grant;
  if (!recover) await mark(context, key, "acted");
  if (bindings.audit_log && !(await files.mentions(bindings.audit_log, key))) {
    const at = new Date(journal.deps.clock.now()).toISOString();
    const event = { at, agent_id: passport.agent_id, run: journal.id, item: own.item.name, item_key: own.item.key };
    await files.append(bindings.audit_log, JSON.stringify({ ...event, action: name, key }));
  }
  return answer;
}
