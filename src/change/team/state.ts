import type { Spend } from "../../domain/budget.ts";
import type { Output } from "../../domain/effects.ts";
import type { Disagreement, Report, StepMessage } from "../../domain/report.ts";
import type { Share } from "../../domain/run.ts";
import type { Kind } from "../../domain/task.ts";

/** What lies between the roles of a run. */
export interface Team {
  /** From the task, its labels, triage or a person. */
  readonly kind?: Kind;
  readonly messages: readonly StepMessage[];
  /** Each once code has rechecked it. */
  readonly disagreements: readonly Disagreement[];
  /** The analyst's tests that fail on the base, and the paths of those that the implementer may see. */
  readonly exam?: Output<"examine"> & { readonly of: Report | undefined };
  /** The diff that a reviewer is shown. */
  readonly diff?: Output<"diff">;
  /** The trees that a reviewer has sent back. */
  readonly vetoed: readonly string[];

  /** An implementer's open request for a new plan. */
  readonly replanning?: Report;
  /** The quotations that earlier requests rested on. */
  readonly facts: readonly string[];
  /** The shape of every plan so far, and of one that a person has allowed to come. */
  readonly plans: readonly string[];
  readonly allowedPlan?: string;

  /** The paid or remote models that a person has agreed to fall back on. */
  readonly consented: readonly string[];
  /** By model. A script needs it to know its place. */
  readonly replies: Readonly<Record<string, number>>;
  readonly spend: readonly Share[];
  /** By step, what its model call in flight has reserved. */
  readonly reserved: Readonly<Record<string, Spend | undefined>>;
}
