import { type Conversation, open } from "../agent/conversation.ts";
import { hear, NO_TALLY, type Tally, tallied } from "../agent/simple-loop.ts";
import type { Output } from "../domain/effects.ts";
import type { Event } from "../domain/events.ts";
import type { ReleaseGrant } from "../domain/grant.ts";
import type { Presence } from "../domain/release.ts";
import { briefOf } from "./notes.ts";

/** The stages follow one another, so they share a lane. */
export const RELEASE = "release";

/** A release, as its events leave it. */
export interface Release {
  readonly run: string;
  readonly grant: ReleaseGrant;
  readonly inspected?: Output<"inspect">;
  readonly qualified?: Output<"qualify">;
  /** The model writes the notes, or explains a failed check. */
  readonly talk?: Conversation;
  readonly tally: Tally;
  /** False while a proposal waits. */
  readonly isApproved?: boolean;
  /** The attempts to deploy, each counted from its intent. */
  readonly attempts: number;
  /** The last attempt has been made, and no person has allowed another. */
  readonly isSpent?: boolean;
  /** What the last attempt printed, if its end was seen. */
  readonly attempt?: Output<"deploy">;
  /** What the target said since, and how often it has been asked. */
  readonly presence?: Presence;
  readonly askings: number;
  /** A person wants another attempt, unless the target now confirms the last. */
  readonly wantsRetry?: boolean;
  readonly wasDeployed?: boolean;
  readonly isRollingBack?: boolean;
}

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
