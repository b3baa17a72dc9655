import type { Conversation } from "../agent/conversation.ts";
import type { ModelUsage } from "../agent/simple-loop.ts";
import type { Output } from "../domain/effects.ts";
import type { ReleaseGrant } from "../domain/grant.ts";
import type { DeploymentStatus } from "../domain/release.ts";

/** A release's stages run in sequence, so they share one step id. */
export const RELEASE = "release";

export interface ReleaseState {
  readonly run: string;
  readonly grant: ReleaseGrant;
  readonly inspected?: Output<"inspect">;
  readonly qualified?: Output<"qualify">;
  /** The model writes the notes, or explains a failed check. */
  readonly conversation?: Conversation;
  readonly modelUsage: ModelUsage;
  /** Is false while a proposal awaits approval, and undefined before the first proposal. */
  readonly isApproved?: boolean;
  /** Counts the deployment attempts. An attempt counts as soon as its intent is recorded. */
  readonly attempts: number;
  /** Is true once an attempt has been made, until a person allows another. */
  readonly isSpent?: boolean;
  /** Holds the output of the last attempt, unless it was interrupted. */
  readonly attempt?: Output<"deploy">;
  /** Holds the answer of the target's status command since that attempt. */
  readonly presence?: DeploymentStatus;
  readonly askings: number;
  /** A person wants another attempt, unless the target now confirms the last. */
  readonly wantsRetry?: boolean;
  readonly wasDeployed?: boolean;
  readonly isRollingBack?: boolean;
}
