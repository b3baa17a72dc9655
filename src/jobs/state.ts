import type { Conversation } from "../agent/conversation.ts";
import type { ModelUsage } from "../agent/simple-loop.ts";
import type { RuleAction } from "../domain/bindings.ts";
import { type Budget, DEFAULT_BUDGET } from "../domain/budget.ts";
import type { Output } from "../domain/effects.ts";
import type { JobGrant } from "../domain/grant.ts";
import type { Item, ItemOutcome } from "../domain/job.ts";

/** This step id is for events that concern no single item. */
export const JOB = "(job)";

/** An item goes through five stages: prove, choose, act, prove again, settle. */
export interface ItemState {
  readonly item: Item;
  /** Names the proofs that failed before any action. It is set once the item is known to need work. */
  readonly failedBefore?: readonly string[];
  /** Holds the latest result of the proofs. Each action clears it. */
  readonly proof?: Output<"prove">;
  /** If a model chooses the actions, `conversation` is set. Otherwise `acts` lists those still to do. */
  readonly conversation?: Conversation;
  readonly acts?: readonly RuleAction[];
  /** Names the actions that have changed something for this item. */
  readonly changes: readonly string[];
  /** Counts how often the current call was interrupted with an unknown result. */
  readonly doubts: number;
  /** Counts refused calls and failed proofs. */
  readonly mistakes: number;
  readonly end?: { readonly fate: ItemOutcome; readonly note: string };
  readonly isSettled?: boolean;
}

export interface JobState {
  readonly grant: JobGrant;
  readonly isEnrolled?: boolean;
  readonly observed?: Output<"observe">;
  /** The keys are step ids. */
  readonly items: ReadonlyMap<string, ItemState>;
  readonly modelUsage: ModelUsage;
}

export function budgetOf({ grant }: JobState): Budget {
  const forManyItems = { max_steps: 100, max_model_calls: 300, max_tool_calls: 500, max_commands: 500 };
  return { ...DEFAULT_BUDGET, ...forManyItems, ...grant.bindings.budget };
}

export function itemAt({ items }: JobState, step: string): ItemState {
  const itemState = items.get(step);
  if (!itemState) throw new Error(`The step ${step} is not an item.`);
  return itemState;
}
