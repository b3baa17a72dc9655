import type { Conversation } from "../agent/conversation.ts";
import type { ModelUsage } from "../agent/simple-loop.ts";
import type { Output } from "../domain/effects.ts";
import type { ReleaseGrant } from "../domain/grant.ts";
import type { Presence } from "../domain/release.ts";

/** The stages follow one another, so they share a lane. */
export const RELEASE = "release";

/** A release, as its events leave it. */
export interface ReleaseState {
  readonly run: string;
  readonly grant: ReleaseGrant;
  readonly inspected?: Output<"inspect">;
  readonly qualified?: Output<"qualify">;
  /** The model writes the notes, or explains a failed check. */
  readonly conversation?: Conversation;
  readonly modelUsage: ModelUsage;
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
