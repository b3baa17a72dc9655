import type { Group } from "../domain/morning.ts";
import type { Reason } from "../domain/reason.ts";
import { isUnderWay, type Run } from "../domain/run.ts";

/** What is known of a run from outside its own journal. */
export interface Aside {
  /** Why a worker could not move it. */
  readonly skipped?: Reason;
  /** The run that it was sent back as. */
  readonly revisedAs?: string;
}

export function groupOf(
  { status, applied, branch, audit, job, release }: Omit<Run, "verdict">,
  { skipped, revisedAs }: Aside,
): Group {
  // Work outside a repository leaves nothing to apply. A deployment that is unconfirmed or was cancelled needs a look.
  const isUnmeant = release?.stage === "attempted" || (release?.stage === "deployed" && status !== "succeeded");
  if (isUnmeant && !isUnderWay(status)) return "needs_you";
  if (status === "succeeded" && (job || release)) return "settled";
  if (applied || branch || revisedAs || status === "cancelled") return "settled";
  switch (status) {
    case "succeeded":
      return audit === "doubtful" ? "needs_you" : "ready";
    case "failed":
    case "blocked":
      return "failed";
    case "queued":
      return skipped ? "needs_you" : "open";
    case "running":
    case "waiting":
      return "open";
    case "interrupted":
    case "needs_input":
    case "needs_approval":
      return "needs_you";
  }
}
