import type { Budget, Usage } from "../domain/budget.ts";
import type { Fault } from "../domain/effects/agent.ts";
import type { GrantedModel } from "../domain/grant.ts";
import type { Reason } from "../domain/reason.ts";
import { MIN_OUTPUT_TOKENS, ratesAt } from "../domain/settings.ts";
import { end, type Move } from "../kernel/workflow.ts";
import { type Conversation, openCall, promptBytes, type Trouble } from "./conversation.ts";
import { judgeProgress } from "./progress.ts";
import { turnsToKeep, type WindowSpace, windowSpaceFor } from "./window.ts";

export interface TurnLimits {
  readonly budget: Budget;
  readonly usage: Usage;
  /** How long the run has waited for its model so far. */
  readonly waitedMs: number;
  /** By model, in the whole run. */
  readonly replies: Readonly<Record<string, number>>;
  /** The name of another maker's agent, if one takes the implementer's turns. */
  readonly agent?: string;
  /** The move towards another model, for a step whose own cannot be had. */
  fallback(step: string, why: string): Move | undefined;
}

export const MAX_UNUSABLE = 3;
const MAX_LIMITS_IN_A_ROW = 20;
/** A reply cap above `tokens` may reserve only this share of the budget that is left. */
const LARGE_REPLY = { tokens: 8192, share: 1 / 4 };
const BACKOFF_MS = { first: 750, most: 300_000 };
const ANOTHER_MODEL = "belay revise RUN --model PROVIDER/NAME";

/** An agent's whole loop: run the open call, or else see that it is worth going on and ask the model again. */
export function nextTurn(step: string, conversation: Conversation, limits: TurnLimits): Move {
  if (conversation.stop) return end(step, "failed", conversation.stop);
  const call = openCall(conversation);
  if (call) {
    const { id, tool, target, args, problem } = call;
    return { step, perform: { effect: "tool", input: { id, tool, target, args, problem } } };
  }
  if (conversation.unusable >= MAX_UNUSABLE) {
    const message = `The model gave ${MAX_UNUSABLE} replies in a row with no usable tool call.`;
    return end(step, "failed", { code: "model_error", message, next: `Try one that can call tools: ${ANOTHER_MODEL}` });
  }
  const progress = judgeProgress(conversation.progress);
  if (progress && "stop" in progress) return end(step, "failed", progress.stop);
  if (progress) return { step, record: { type: "warned", step, about: progress.warn } };

  const cure =
    conversation.trouble && !conversation.trouble.handled
      ? afterFault(step, conversation, conversation.trouble, limits)
      : undefined;
  if (cure) return cure;

  if (limits.agent && conversation.brief.role.output_schema === "change")
    return { step, perform: { effect: "agent", input: { name: limits.agent } } };

  const room = windowSpaceFor(conversation);
  if (promptBytes(conversation) > room.bytes) {
    if (conversation.turns.length === 0)
      return end(step, "failed", tooLong(conversation.model.windowTokens, conversation.trouble?.last));
    return { step, record: { type: "compacted", step, keep: turnsToKeep(conversation, room) } };
  }
  const input = {
    model: conversation.model.id,
    promptTokens: room.promptTokens,
    maxOutputTokens: replyCap(room, conversation.model, limits),
  };
  return { step, perform: { effect: "model", input } };
}

/** A first overflow needs no move of its own: it has made the room smaller, so a compaction follows. */
function afterFault(
  step: string,
  conversation: Conversation,
  { last, faults, at }: Trouble,
  limits: TurnLimits,
): Move | undefined {
  const { model } = conversation;
  const fail = (message: string, next = "Once that is mended, go on with belay revise RUN"): Move =>
    limits.fallback(step, message) ?? end(step, "failed", { code: "model_error", message, next });

  if (last.fault === "overflow") {
    const again = faults.filter(({ fault }) => fault === "overflow").length > 1;
    return again ? end(step, "failed", tooLong(model.windowTokens, last)) : undefined;
  }
  if (last.fault === "truncated")
    return end(step, "failed", { code: "context_truncated", message: last.message, next: WINDOW_CURE });
  // An address at which nothing has ever answered is a mistake, not an outage.
  if (last.fault === "refused" || (last.fault === "unreachable" && !limits.replies[model.id]))
    return fail(last.message);

  const tries = faults.filter((fault) => !isLimitWithEnd(fault)).length;
  if (tries > model.retries || faults.length - tries > MAX_LIMITS_IN_A_ROW)
    return fail(`${last.message} It was tried ${faults.length} times.`);
  const backoffMs = Math.min(BACKOFF_MS.first * 2 ** Math.max(tries - 1, 0), BACKOFF_MS.most);
  const waitMs = Math.max(last.retryAfterMs ?? 0, backoffMs);
  if ((last.fault === "rate_limit" || waitMs > backoffMs) && limits.waitedMs + waitMs > model.maxWaitMs) {
    const wait = `Waiting ${Math.ceil(waitMs / 1000)} s would pass max_wait_seconds: ${model.maxWaitMs / 1000}.`;
    return fail(`${last.message} ${wait}`, "Once the limit has lifted, go on with belay revise RUN");
  }
  return { step, perform: { effect: "wait", input: { until: at + waitMs, ms: waitMs, why: last.message } } };
}

/** It is waited out, and costs no model call, since the model did nothing. */
export function isLimitWithEnd({ fault, retryAfterMs = 0 }: Fault): boolean {
  return fault === "rate_limit" && retryAfterMs >= 1000;
}

/** Steps that run side by side each reserve their cap, so one that took all that is left would stop the others. */
function replyCap({ promptTokens, outputTokens }: WindowSpace, model: GrantedModel, limits: TurnLimits): number {
  const left = affordableOutput({ promptTokens, outputTokens: Infinity }, model, limits);
  return Math.min(outputTokens, left, Math.max(LARGE_REPLY.tokens, Math.floor(left * LARGE_REPLY.share)));
}

/** Near the end of the budget a shorter reply may still fit. If not even a short one does, the door refuses it. */
export function affordableOutput(
  { promptTokens, outputTokens }: Pick<WindowSpace, "promptTokens" | "outputTokens">,
  model: GrantedModel,
  { budget, usage }: Pick<TurnLimits, "budget" | "usage">,
): number {
  const { input = 0, output = 0, cache_write: cacheWrite = 0 } = model.price ? ratesAt(model.price, promptTokens) : {};
  const dollars = (budget.max_cost_usd ?? Infinity) - usage.cost_usd;
  const byCost = output > 0 ? (dollars * 1e6 - promptTokens * Math.max(input, cacheWrite)) / output - 1 : Infinity;
  const most = Math.min(byCost, budget.max_tokens - usage.tokens - promptTokens);
  return Math.floor(Math.min(outputTokens, Math.max(MIN_OUTPUT_TOKENS, most)));
}

const WINDOW_CURE = "Serve the model with a larger context, or state the real one: belay revise RUN --context-tokens N";

function tooLong(windowTokens: number, fault: Fault | undefined): Reason {
  const message =
    fault?.message ?? `The instructions and the task alone do not fit a window of ${windowTokens} tokens.`;
  return { code: "context_overflow", message, next: WINDOW_CURE };
}
