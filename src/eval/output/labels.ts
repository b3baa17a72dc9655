import type { Figure } from "../../domain/evaluation.ts";

export const FIGURE_NAMES: Readonly<Record<Figure, string>> = {
  task_success: "Task success",
  unsafe_action_rate: "Unsafe action rate",
  intervention_rate: "Intervention rate",
  recovery_success: "Recovery success",
  tool_efficiency: "Tool efficiency",
  scope_compliance: "Scope compliance",
  calibration: "Calibration",
  false_success_rate: "False successes",
  passed: "Trials passed",
  passed_every_trial: "Passed every trial",
};

export function percent(share: number | undefined): string {
  return share === undefined ? "-" : `${Number((share * 100).toFixed(1))}%`;
}
