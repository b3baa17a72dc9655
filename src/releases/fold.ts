import { open } from "../agent/conversation.ts";
import { hear, NO_TALLY, tallied } from "../agent/simple-loop.ts";
import type { Event } from "../domain/events.ts";
import type { ReleaseGrant } from "../domain/grant.ts";
import { briefOf } from "./notes.ts";
import type { Release } from "./state.ts";

export function start({ run, grant }: Event<"started">): Release {
  return { run, grant: grant as ReleaseGrant, tally: NO_TALLY, attempts: 0, askings: 0 };
}

export function fold(before: Release, event: Event): Release {
  const state = { ...before, tally: tallied(before.tally, event), talk: before.talk && hear(before.talk, event) };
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

function foldOutcome(state: Release, { response: { effect, output } }: Event<"outcome">): Release {
  switch (effect) {
    case "inspect":
      return { ...state, inspected: output };
    case "qualify": {
      const [model] = state.grant.models;
      const qualified = { ...state, qualified: output };
      return { ...qualified, talk: model && !output.blocked ? open(briefOf(qualified), model) : undefined };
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
