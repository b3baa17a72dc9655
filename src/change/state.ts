import type { Conversation } from "../agent/conversation.ts";
import type { Lineage } from "../agent/copy.ts";
import type { TurnLimits } from "../agent/turn.ts";
import type { Budget } from "../domain/budget.ts";
import type { DependencyChange } from "../domain/dependency.ts";
import type { Edit } from "../domain/effects/agent.ts";
import type { Input, Output } from "../domain/effects.ts";
import type { Event, Question } from "../domain/events.ts";
import type { Grant } from "../domain/grant.ts";
import type { CheckedPlan } from "../domain/plan.ts";
import type { Policy } from "../domain/policy.ts";
import type { RunState } from "../kernel/fold.ts";
import { lowest } from "../policy/narrow.ts";
import { WRITES } from "../policy/roles.ts";
import { type Bounds, ceiling, writes } from "./plan/check-plan.ts";
import type { Team } from "./team/state.ts";

/** The lanes that are no step of the plan. A step's id cannot start with a bracket. */
export const RUN = "(run)";
export const TRIAGE = "(triage)";
export const PLANNER = "(plan)";

export interface StepState {
  readonly conversation: Conversation;
  /** The tree that it started from. */
  readonly from: string;
  /** Its own edits, while it writes apart from the run's copy. */
  readonly apart?: { readonly lineage?: Lineage };
  /** An edit that is kept only if a person approves. */
  readonly held?: Edit;
  /** The last question that it put to a person. */
  readonly asked?: Question;
  /** Changes that a person refused, and that are still in the copy. */
  readonly undo?: Input<"undo">;
  readonly handBacks: number;
  /** The tree for which its `finish` was last handed back. */
  readonly handedBack?: string;
  readonly checks: readonly Output<"check">[];
  /** What it would have written or run, at the level that only proposes. */
  readonly proposals: readonly string[];
  /** A person has accepted the change in spite of this review. */
  readonly overruled?: boolean;
  readonly done?: boolean;
}

/** A run that changes code, as its events leave it. */
export interface ChangeState {
  readonly grant: Grant;
  /** The grant's, less whatever the project has taken back since. */
  readonly policy: Policy;
  readonly checkout: Grant["checkout"];
  /** A move of the checkout that nobody has decided on yet. */
  readonly drift?: Event<"drifted">;

  /** Its base is the candidate of the run that it comes after. */
  readonly isBased?: boolean;
  readonly trial?: Output<"trial">;
  readonly recalled?: Output<"recall">;
  readonly plan?: CheckedPlan;
  /** Who wrote it. */
  readonly planSource?: Event<"planned">["source"];
  /** The kinds of question that a person has said yes to. */
  readonly approved: readonly string[];
  /** The command that a person named when there was no criterion to test. */
  readonly criterion?: string;
  /** Globs that a person added to the plan's paths and the task's scope, or let be changed despite their risk. */
  readonly widened: readonly string[];
  /** Globs that a person refused to add. */
  readonly refused: readonly string[];
  /** The last summary of whoever writes the diff. */
  readonly summary?: string;
  /** By step, what its agent says that it left, and the tree of which it said so. */
  readonly admitted: ReadonlyMap<string, { readonly items: readonly string[]; readonly tree: string }>;
  /** The admissions that a person has accepted. */
  readonly excused: readonly string[];

  readonly steps: ReadonlyMap<string, StepState>;
  readonly team: Team;
  readonly lineage?: Lineage;
  /** How the installed packages differ from the base's. */
  readonly installed: readonly DependencyChange[];
  readonly waitedMs: number;

  readonly verdict?: Output<"verify">;
  /** The tree for which that verdict still holds. A change of the policy or the plan ends that. */
  readonly judged?: string;
  /** A person's acceptance of the findings on one tree. */
  readonly accepted?: { readonly tree: string; readonly by: string; readonly reason?: string };
  /** The last verdict that was asked for afterwards, by `apply` or `audit`. */
  readonly rechecked?: Output<"verify">;
  readonly applied: boolean;
  readonly branch?: string;
  readonly audited?: Event<"audited">;
}

/** What choosing a move needs besides the workflow's own state. */
export interface StepLimits extends TurnLimits {
  readonly run: RunState;
}

type Candidate = Pick<Edit, "tree" | "changed" | "dependencies">;

/** The run's, or that of a step that writes apart. */
export function lineageOf(state: ChangeState, step = RUN): Lineage | undefined {
  return (state.steps.get(step)?.apart ?? state).lineage;
}

export function candidateOf(state: ChangeState, step = RUN): Candidate {
  return lineageOf(state, step)?.edit ?? { tree: state.grant.base.tree, changed: [], dependencies: [] };
}

/** An audit speaks only of the tree that it saw. */
export function auditOf(state: ChangeState): Event<"audited"> | undefined {
  return state.audited?.tree === candidateOf(state).tree ? state.audited : undefined;
}

export function notDoneOf({ admitted }: ChangeState): string[] {
  return [...new Set([...admitted.values()].flatMap(({ items }) => items))];
}

export function boundsOf({ policy, grant, steps }: ChangeState): Bounds {
  return { policy, scope: grant.task.scope, budget: grant.budget, defaults: grant.defaults, team: steps.has(PLANNER) };
}

export function budgetOf(state: ChangeState): Budget {
  return lowest(state.plan?.budget ?? { ...ceiling(boundsOf(state)), ...state.grant.budget }, state.policy.budget);
}

/** Whether the run can end in a diff. One that cannot ends in a proposal. */
export function mayChange({ policy, plan, team }: ChangeState): boolean {
  return policy.level >= WRITES && (plan ? plan.steps.some(writes) : team.kind !== "explore");
}

export function withStep(state: ChangeState, id: string, change: Partial<StepState>): ChangeState {
  return { ...state, steps: new Map(state.steps).set(id, { ...state.steps.get(id), ...change } as StepState) };
}
