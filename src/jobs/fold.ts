import { open, unansweredCall } from "../agent/conversation.ts";
import { foldConversation, foldUsage, NO_USAGE } from "../agent/simple-loop.ts";
import type { RuleAction } from "../domain/bindings.ts";
import type { ToolResult } from "../domain/effects/agent.ts";
import type { Event } from "../domain/events.ts";
import type { JobGrant } from "../domain/grant.ts";
import type { Item, ItemOutcome } from "../domain/job.ts";
import { parametersOf } from "./bindings.ts";
import { briefOf } from "./brief.ts";
import type { ItemState, JobState } from "./state.ts";

export function start({ grant }: Event<"started">): JobState {
  return { grant: grant as JobGrant, items: new Map(), modelUsage: NO_USAGE };
}

export function fold(before: JobState, event: Event): JobState {
  const state = { ...before, modelUsage: foldUsage(before.modelUsage, event) };
  const { effect, output } = event.type === "outcome" ? event.response : { effect: undefined, output: undefined };
  if (effect === "enrol") return { ...state, isEnrolled: true };
  if (effect === "observe") {
    const items = "items" in output ? output.items : [];
    const entries = items.map((item, at) => [`#${at + 1}`, newItemState(item, state)] as const);
    return { ...state, observed: output, items: new Map(entries) };
  }
  const itemState = "step" in event && state.items.get(event.step);
  if (!itemState) return state;
  const updated = { ...itemState, ...foldItem(itemState, event, state.grant) };
  return { ...state, items: new Map(state.items).set(event.step, updated) };
}

/** Lists the actions a person can pick for an item: those that change something and need at most one enum value. */
export function choicesOf({ passport, bindings, tools }: JobGrant): Map<string, RuleAction> {
  const choices = Object.entries(bindings.actions).flatMap(([action, bound]): [string, RuleAction][] => {
    if (bound.effect === "read" || !passport.allowed_actions.includes(action)) return [];
    const { properties, required } = parametersOf(bound, tools[action]);
    const [param, ...others] = required as string[];
    if (param === undefined) return [[action, { action, with: {} }]];
    const values = others.length > 0 ? [] : ((properties as Record<string, { enum?: unknown[] }>)[param]?.enum ?? []);
    return values.map((value) => [`${action} ${value}`, { action, with: { [param]: value } }]);
  });
  return new Map(choices);
}

function newItemState(item: Item, { grant }: JobState): ItemState {
  const fresh = { item, changes: [], doubts: 0, mistakes: 0 };
  const [model] = grant.models;
  if (item.flaw) return item.flaw.is === "authority" ? { ...fresh, ...ends("stopped", item.flaw.why) } : fresh;
  if (item.rule !== undefined) return { ...fresh, acts: grant.bindings.rules[item.rule]?.do };
  return { ...fresh, conversation: model && open(briefOf(grant, item), model) };
}

function foldItem(itemState: ItemState, event: Event, grant: JobGrant): Partial<ItemState> {
  const conversation = itemState.conversation && foldConversation(itemState.conversation, event);
  switch (event.type) {
    case "declined":
      return ends("skipped", `${event.by} said no.`);
    case "decided": {
      const act = event.question.kind === "unknown_item" && choicesOf(grant).get(event.answer ?? "");
      return act ? { acts: [act] } : {};
    }
    case "refused": {
      const why = "why" in event.objection ? event.objection.why : "";
      if (event.objection.is === "denied") return ends("stopped", why);
      return conversation ? { conversation, mistakes: itemState.mistakes + 1 } : ends("failed", why);
    }
    case "handed_back":
      return { conversation, mistakes: itemState.mistakes + 1, proof: undefined };
    case "outcome": {
      const { effect, output } = event.response;
      const isWork = effect === "prove" && !itemState.failedBefore && !output.stop && output.failures.length > 0;
      if (effect === "prove") return isWork ? { failedBefore: output.failed } : { proof: output };
      if (effect === "settle") return { isSettled: true };
      if (effect !== "tool") return { conversation };
      return output.status === "unknown"
        ? { doubts: itemState.doubts + 1 }
        : { conversation, ...foldToolResult(itemState, output, grant) };
    }
    case "intent":
      return event.request.effect === "settle" ? ends(event.request.input.fate, event.request.input.note) : {};
    default:
      return { conversation };
  }
}

function foldToolResult(
  itemState: ItemState,
  { status, text }: ToolResult,
  { bindings }: JobGrant,
): Partial<ItemState> {
  const call = itemState.conversation && unansweredCall(itemState.conversation);
  const name = call?.tool ?? itemState.acts?.[0]?.action ?? "";
  if (name === "stop_item") return ends("stopped", `The agent says that it asks for more: ${call?.target}`);
  if (status === "transient") return ends("left", "It changed after it was read, so the next run takes it.");
  if (status !== "ok")
    return itemState.conversation ? { doubts: 0 } : ends("failed", typeof text === "string" ? text : `${name} failed.`);
  const isChange = (bindings.actions[name]?.effect ?? "read") !== "read";
  return {
    doubts: 0,
    proof: undefined,
    acts: itemState.acts?.slice(1),
    changes: [...itemState.changes, ...(isChange ? [name] : [])],
  };
}

function ends(fate: ItemOutcome, note: string): Pick<ItemState, "end"> {
  return { end: { fate, note } };
}
