import { open, openCall } from "../agent/conversation.ts";
import { foldConversation, foldUsage, NO_USAGE } from "../agent/simple-loop.ts";
import type { Act } from "../domain/bindings.ts";
import type { ToolResult } from "../domain/effects/agent.ts";
import type { Event } from "../domain/events.ts";
import type { JobGrant } from "../domain/grant.ts";
import type { Fate, Item } from "../domain/job.ts";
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
    return { ...state, observed: output, items: new Map(items.map((item, at) => [`#${at + 1}`, begun(item, state)])) };
  }
  const own = "step" in event && state.items.get(event.step);
  if (!own) return state;
  return { ...state, items: new Map(state.items).set(event.step, { ...own, ...foldItem(own, event, state.grant) }) };
}

/** What a person may choose for an item: each action that changes something and takes at most one of a few values. */
export function choicesOf({ passport, bindings, tools }: JobGrant): Map<string, Act> {
  const choices = Object.entries(bindings.actions).flatMap(([action, bound]): [string, Act][] => {
    if (bound.effect === "read" || !passport.allowed_actions.includes(action)) return [];
    const { properties, required } = parametersOf(bound, tools[action]);
    const [param, ...others] = required as string[];
    if (param === undefined) return [[action, { action, with: {} }]];
    const values = others.length > 0 ? [] : ((properties as Record<string, { enum?: unknown[] }>)[param]?.enum ?? []);
    return values.map((value) => [`${action} ${value}`, { action, with: { [param]: value } }]);
  });
  return new Map(choices);
}

function begun(item: Item, { grant }: JobState): ItemState {
  const fresh = { item, changes: [], doubts: 0, slips: 0 };
  const [model] = grant.models;
  if (item.flaw) return item.flaw.is === "authority" ? { ...fresh, ...ends("stopped", item.flaw.why) } : fresh;
  if (item.rule !== undefined) return { ...fresh, acts: grant.bindings.rules[item.rule]?.do };
  return { ...fresh, conversation: model && open(briefOf(grant, item), model) };
}

function foldItem(own: ItemState, event: Event, grant: JobGrant): Partial<ItemState> {
  const conversation = own.conversation && foldConversation(own.conversation, event);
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
      return conversation ? { conversation, slips: own.slips + 1 } : ends("failed", why);
    }
    case "handed_back":
      return { conversation, slips: own.slips + 1, proof: undefined };
    case "outcome": {
      const { effect, output } = event.response;
      const isWork = effect === "prove" && !own.lacked && !output.stop && output.failures.length > 0;
      if (effect === "prove") return isWork ? { lacked: output.failed } : { proof: output };
      if (effect === "settle") return { isSettled: true };
      if (effect !== "tool") return { conversation };
      return output.status === "unknown" ? { doubts: own.doubts + 1 } : { conversation, ...acted(own, output, grant) };
    }
    case "intent":
      return event.request.effect === "settle" ? ends(event.request.input.fate, event.request.input.note) : {};
    default:
      return { conversation };
  }
}

function acted(own: ItemState, { status, text }: ToolResult, { bindings }: JobGrant): Partial<ItemState> {
  const call = own.conversation && openCall(own.conversation);
  const name = call?.tool ?? own.acts?.[0]?.action ?? "";
  if (name === "stop_item") return ends("stopped", `The agent says that it asks for more: ${call?.target}`);
  if (status === "transient") return ends("left", "It changed after it was read, so the next run takes it.");
  if (status !== "ok")
    return own.conversation ? { doubts: 0 } : ends("failed", typeof text === "string" ? text : `${name} failed.`);
  const isChange = (bindings.actions[name]?.effect ?? "read") !== "read";
  return {
    doubts: 0,
    proof: undefined,
    acts: own.acts?.slice(1),
    changes: [...own.changes, ...(isChange ? [name] : [])],
  };
}

function ends(fate: Fate, note: string): Pick<ItemState, "end"> {
  return { end: { fate, note } };
}
