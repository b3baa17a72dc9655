import type { Budget, Usage } from "../domain/budget.ts";
import type { Question, Refusal } from "../domain/events.ts";
import type { Model } from "../domain/ports/model.ts";
import type { Artifacts } from "../kernel/artifacts.ts";
import type { Authority } from "../policy/authority.ts";
import type { Conversation } from "./conversation.ts";
import type { WorkingCopy } from "./copy.ts";
import type { ToolServices } from "./tools/tool.ts";

/** What it takes to ask a model. The functions answer from the journal as it stands. */
export interface ModelContext {
  /** Where a model's absolute paths start. */
  readonly root: string;
  readonly artifacts: Artifacts;
  /** The values of the user's keys, so that they can be kept out of everything. */
  readonly secrets: readonly string[];

  model(id: string): Model;
  conversation(step: string): Conversation;
  /** How many replies the model has given in this run. */
  replies(model: string): number;
  /** Why the step's role may not call its model again, if it may not. */
  beforeAsking?(step: string): Refusal | undefined;
}

/** What agents that work on a repository are given besides. */
export interface AgentContext extends ModelContext, ToolServices {
  copy(step: string): WorkingCopy;
  authority(step: string): Authority;
  /** The budget, and what is spent of it at this moment. */
  means(): { readonly budget: Budget; readonly usage: Usage };

  /** What a person must approve before the step's first write, if anything. */
  beforeWriting(step: string): Question | undefined;
}
