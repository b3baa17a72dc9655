import type { Conversation } from "../agent/conversation.ts";
import type { ModelUsage } from "../agent/simple-loop.ts";
import type { Act } from "../domain/bindings.ts";
import { type Budget, DEFAULT_BUDGET } from "../domain/budget.ts";
import type { Output } from "../domain/effects.ts";
import type { JobGrant } from "../domain/grant.ts";
import type { Fate, Item } from "../domain/job.ts";

/** The lane of all that is about no one item. */
export const JOB = "(job)";

/** An item, on its way through: prove, choose, act, prove again, settle. */
export interface ItemState {
  readonly item: Item;
  /** Once there is work to do: the proofs that did not hold at first. */
  readonly lacked?: readonly string[];
  /** What the proofs last said. After an action, that is no longer known. */
  readonly proof?: Output<"prove">;
  /** Who chooses: a model, or else a rule or a person, with the acts that are still to do. */
  readonly conversation?: Conversation;
  readonly acts?: readonly Act[];
  /** The actions that have changed something for it. */
  readonly changes: readonly string[];
  /** How often the open call was cut off with no word of what it did. */
  readonly doubts: number;
  /** Refused calls and failed proofs. */
  readonly slips: number;
  readonly end?: { readonly fate: Fate; readonly note: string };
  readonly isSettled?: boolean;
}

/** A run of a passport agent, as its events leave it. */
export interface JobState {
  readonly grant: JobGrant;
  readonly isEnrolled?: boolean;
  readonly observed?: Output<"observe">;
  /** By step. */
  readonly items: ReadonlyMap<string, ItemState>;
  readonly modelUsage: ModelUsage;
}

export function budgetOf({ grant }: JobState): Budget {
  const forManyItems = { max_steps: 100, max_model_calls: 300, max_tool_calls: 500, max_commands: 500 };
  return { ...DEFAULT_BUDGET, ...forManyItems, ...grant.bindings.budget };
}

export function itemAt({ items }: JobState, step: string): ItemState {
  const own = items.get(step);
  if (!own) throw new Error(`The step ${step} is no item.`);
  return own;
}
