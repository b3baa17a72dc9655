import { takeTurn } from "../agent/simple-loop.ts";
import type { RuleAction } from "../domain/bindings.ts";
import type { ItemOutcome } from "../domain/job.ts";
import type { RunState } from "../kernel/fold.ts";
import { end, type Move } from "../kernel/workflow.ts";
import { choicesOf } from "./fold.ts";
import { jobPermissionsOf } from "./passport.ts";
import { budgetOf, type ItemState, JOB, type JobState } from "./state.ts";

const MAX_MISTAKES = 3;

/** A job enrols, reads its source, handles one item at a time (skipping those that wait for a person), and ends. */
export function next(state: JobState, run: RunState): readonly Move[] {
  const { grant, observed, items } = state;
  if (!state.isEnrolled) return [{ step: JOB, perform: { effect: "enrol", input: jobPermissionsOf(grant) } }];
  if (!observed) return [{ step: JOB, perform: { effect: "observe", input: { maxItems: budgetOf(state).max_steps } } }];
  if ("blocked" in observed) return [end(JOB, "blocked", observed.blocked)];

  const open = [...items].filter(([, itemState]) => !itemState.isSettled);
  if (open.length === 0) return [conclude(state, observed)];
  // An item whose decision has just arrived waits until the current item's effect has finished.
  if (run.inFlight.length > 0) return [];
  const [step, itemState] = open.find(([id]) => !run.pending.some((asked) => asked.step === id)) ?? [];
  return step && itemState ? [advance(state, step, itemState, run)] : [];
}

function advance(state: JobState, step: string, itemState: ItemState, run: RunState): Move {
  const { item, proof, conversation, acts, changes } = itemState;
  const settle = (fate: ItemOutcome, note: string): Move => ({
    step,
    perform: { effect: "settle", input: { item: item.name, fate, note } },
  });
  const prove = (when: "before" | "after"): Move => ({
    step,
    perform: { effect: "prove", input: { item: item.name, when } },
  });
  if (itemState.end) return settle(itemState.end.fate, itemState.end.note);
  if (!itemState.failedBefore) {
    if (!proof) return prove("before");
    return proof.stop ? end(step, "failed", proof.stop) : settle("already", "Its proofs held before any action.");
  }

  if (conversation?.claim || acts?.length === 0) {
    if (!proof) return prove("after");
    const failures = proof.failures.join(" ");
    if (!failures) return settle("done", changes.join(", "));
    if (!conversation || itemState.mistakes + 1 >= MAX_MISTAKES) return settle("failed", failures);
    return { step, record: { type: "handed_back", step, findings: `It is not done. ${failures}` } };
  }
  if (acts?.[0]) return perform(step, acts[0], acts.length);
  if (!conversation) {
    const subject = { item: item.name, why: item.flaw?.why ?? "No rule matches it, and no model is named." };
    const choices = [...choicesOf(state.grant).keys()];
    return { step, ask: { kind: "unknown_item", needs: "input", subject, choices, isLocal: true } };
  }

  if (itemState.mistakes >= MAX_MISTAKES)
    return settle("failed", `The model made ${MAX_MISTAKES} calls that could not be carried out.`);
  const move = takeTurn(step, conversation, state.modelUsage, budgetOf(state), run);
  const stop = "record" in move && move.record.type === "ended" && move.record.reason;
  // An unreachable model ends the run. A model that answers but makes no progress fails only this item.
  return stop && !(stop.code === "model_error" && conversation.trouble) ? settle("failed", stop.message) : move;
}

function perform(step: string, { action, with: args }: RuleAction, position: number): Move {
  const input = {
    id: `act${position}`,
    tool: action,
    target: Object.values(args).join(" ").slice(0, 200),
    args: JSON.stringify(args),
  };
  return { step, perform: { effect: "tool", input } };
}

function conclude({ items }: JobState, { earlier, later }: { earlier: number; later: number }): Move {
  const countOf = (fate: ItemOutcome): number =>
    [...items.values()].filter((itemState) => itemState.end?.fate === fate).length;
  const counts = [
    [countOf("done"), "done"],
    [countOf("already") + earlier, "taken before"],
    [countOf("skipped"), "skipped"],
    [countOf("left") + later, "left for the next run"],
    [countOf("stopped"), "stopped for asking for more authority"],
    [countOf("failed"), "not proved"],
  ] as const;
  const parts = counts.flatMap(([count, words]) => (count > 0 ? `${count} ${words}` : []));
  const message = parts.length > 0 ? `Items: ${parts.join(", ")}.` : "The source holds no item.";
  const code = countOf("stopped") > 0 ? "authority_requested" : countOf("failed") > 0 && "proof_failed";
  return code
    ? end(JOB, "failed", { code, message, next: "See what happened to those items with belay trace RUN --full" })
    : end(JOB, "succeeded", { code: "proved", message, next: "nothing; belay trace RUN shows each action" });
}
