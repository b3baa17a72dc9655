import { open } from "../agent/conversation.ts";
import { foldConversation, foldUsage, NO_USAGE } from "../agent/simple-loop.ts";
import type { Event } from "../domain/events.ts";
import type { ReleaseGrant } from "../domain/grant.ts";
import { briefOf } from "./notes.ts";
import type { ReleaseState } from "./state.ts";

export function start({ run, grant }: Event<"started">): ReleaseState {
  return { run, grant: grant as ReleaseGrant, modelUsage: NO_USAGE, attempts: 0, askings: 0 };
}

export function fold(before: ReleaseState, event: Event): ReleaseState {
  const state = {
    ...before,
    modelUsage: foldUsage(before.modelUsage, event),
    conversation: before.conversation && foldConversation(before.conversation, event),
  };
  switch (event.type) {
    case "asked":
      return event.question.kind === "release" ? { ...state, isApproved: false } : state;
    case "decided":
      if (event.question.kind === "release") return { ...state, isApproved: true };
      if (event.question.kind !== "unknown_outcome") return state;
      return { ...state, presence: undefined, wantsRetry: event.answer === "retry" };
    case "intent": {
      if (event.request.effect === "roll_back") return { ...state, isRollingBack: true };
      const begun = { isSpent: true, isApproved: false, attempt: undefined, presence: undefined };
      return event.request.effect === "deploy" ? { ...state, ...begun, attempts: state.attempts + 1 } : state;
    }
    case "outcome":
      return foldOutcome(state, event);
    default:
      return state;
  }
}

function foldOutcome(state: ReleaseState, { response: { effect, output } }: Event<"outcome">): ReleaseState {
  switch (effect) {
    case "inspect":
      return { ...state, inspected: output };
    case "qualify": {
      const [model] = state.grant.models;
      const qualified = { ...state, qualified: output };
      return { ...qualified, conversation: model && !output.blocked ? open(briefOf(qualified), model) : undefined };
    }
    case "deploy":
      return { ...state, attempt: output };
    case "confirm": {
      const { presence } = output;
      const wasDeployed = state.wasDeployed || presence === "present";
      const isSpent = wasDeployed || !state.wantsRetry;
      return { ...state, presence, wasDeployed, isSpent, askings: state.askings + 1, wantsRetry: false };
    }
    default:
      return state;
  }
}
