import type { Answer } from "../agent/tools/answer.ts";
import type { Deed, Order } from "./bound-actions.ts";
import { faultIn, runCommand, type Site } from "./context.ts";
import { mark, markOf } from "./ledger.ts";
import { failingProofs } from "./proofs.ts";
import { isUnchanged } from "./source.ts";

/** How an action comes to happen once, across crashes, timeouts and runs. */

export type Keyed = Order & Deed & { readonly key: string };

const DONE: Answer = { status: "ok", note: "It has happened, and was not done again." };
const UNKNOWN: Answer = { status: "unknown", note: "It was cut off, and nothing shows that it happened." };

/** Whether this run or an earlier one began it, nobody saw its end, and a second time could do harm. */
export async function isInDoubt({ action, key }: Keyed, site: Site): Promise<boolean> {
  return "repeatable" in action && !action.repeatable && (await markOf(site, key)) === "attempted";
}

/** `answer` is what a person said of an attempt that was cut off. */
export async function carryOut(
  deed: Keyed,
  answer: string | undefined,
  site: Site,
  signal: AbortSignal,
): Promise<Answer> {
  const { action, own, key, recover } = deed;
  if (action.effect === "read") {
    const result = await deed.do(key, signal);
    return result.status === "unknown" ? { ...result, status: "error" } : result;
  }
  // Belay's own file actions leave their record on the disk, and the others in the ledger.
  const was = recover ? undefined : await markOf(site, key);
  const isAnswered = own.doubts > 0;
  if (was === "acted" || (isAnswered && answer === "done")) return noted(deed, DONE, site);
  if (was === "attempted" && (await hasHappened(deed, site, signal))) return noted(deed, DONE, site);
  if (!isAnswered && (await isInDoubt(deed, site))) return UNKNOWN;
  if (own.changes.length === 0 && !(await isUnchanged(site, own.item, signal)))
    return { status: "transient", note: "The item has changed since it was read, so nothing was done." };

  if (!recover) await mark(site, key, "attempted");
  const result = await deed.do(key, signal);
  if (result.status === "ok") return noted(deed, result, site);
  if (result.status === "unknown") return (await hasHappened(deed, site, signal)) ? noted(deed, DONE, site) : result;
  if (!recover) await mark(site, key, "refused");
  return result;
}

/** After a crash. Undefined where it is safe to do again. */
export async function afterCut(deed: Keyed, site: Site, signal: AbortSignal): Promise<Answer | undefined> {
  if (deed.action.effect === "read") return undefined;
  if (await hasHappened(deed, site, signal)) return noted(deed, DONE, site);
  return (await isInDoubt(deed, site)) ? UNKNOWN : undefined;
}

/** Asks the target. With no way to ask, the proofs tell, if one that only the action could mend did not hold before it. */
async function hasHappened({ status, own, key, recover }: Keyed, site: Site, signal: AbortSignal): Promise<boolean> {
  if (recover) return (await recover().catch(faultIn)) === true;
  const was = await markOf(site, key);
  if (was !== "attempted") return was === "acted";
  if (status) return (await runCommand(site, status, signal, { key })).exitCode === 0;
  const { proofs } = site.journal.state.grant.bindings;
  const telling =
    own.lacked?.filter((name) => !["audit_event", "source_unchanged"].includes(proofs[name]?.check ?? "")) ?? [];
  return (
    telling.length > 0 && own.changes.length === 0 && (await failingProofs(site, own.item, telling, signal)).size === 0
  );
}

/** Safe to repeat. */
async function noted({ name, own, key, recover }: Keyed, answer: Answer, site: Site): Promise<Answer> {
  const { journal, files } = site;
  const { passport, bindings } = journal.state.grant;
  if (!recover) await mark(site, key, "acted");
  if (bindings.audit_log && !(await files.mentions(bindings.audit_log, key))) {
    const at = new Date(journal.keeping.clock.now()).toISOString();
    const event = { at, agent_id: passport.agent_id, run: journal.id, item: own.item.name, item_key: own.item.key };
    await files.append(bindings.audit_log, JSON.stringify({ ...event, action: name, key }));
  }
  return answer;
}
