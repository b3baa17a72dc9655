import { z } from "zod";
import { Budget, BudgetLimits } from "./budget.ts";
import { Criterion, Text } from "./task.ts";

/** Roles, tools, artifacts and checks are plain strings here, so that the plan check can report unknown ones. */
export const PlanStep = z.strictObject({
  id: Text,
  agent: Text.describe("A role"),
  goal: Text.optional().describe("This step's part of the work"),
  input_refs: z.array(Text).default(["issue"]).describe('"issue", or the ids of earlier steps'),
  questions: z.array(Text).optional().describe("For an analyst to answer briefly; answers that differ are arbitrated"),
  paths: z.array(Text).optional().describe("Globs that the step may write; by default the task's scope"),
  tools: z.array(Text).optional().describe("By default the role's"),
  expected_artifact: Text,
  completion_check: z.union([Text, z.strictObject({ run: Text })]),
});
export type PlanStep = z.infer<typeof PlanStep>;

/** An invariant with `untouched` holds while the diff changes no path that matches those globs. */
const Invariant = z.union([Criterion, z.strictObject({ text: Text, untouched: z.array(Text).min(1) })]);
export type Invariant = z.infer<typeof Invariant>;

const Approval = z.enum(["plan", "first_write", "scope_expansion"]);

/** The approvals that a generated plan asks for. A write outside such a plan is reviewed with the finished diff. */
export const BEFORE_WORK = Approval.exclude(["scope_expansion"]).options;

export const Plan = z.strictObject({
  goal: Text,
  acceptance_criteria: z.array(Criterion).default([]),
  invariants: z.array(Invariant).default([]),
  steps: z.array(PlanStep).min(1),
  budget: BudgetLimits.default({}),
  requires_approval: z.array(Approval).default(Approval.options),
});
export type Plan = z.infer<typeof Plan>;

export const CheckedStep = PlanStep.required({ paths: true, tools: true });
export type CheckedStep = z.infer<typeof CheckedStep>;

/** A plan that passed the check, with every default filled in, so that a person sees all that it grants. */
export const CheckedPlan = Plan.extend({ steps: z.array(CheckedStep), budget: Budget });
export type CheckedPlan = z.infer<typeof CheckedPlan>;
