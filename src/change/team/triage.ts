import { nextTurn } from "../../agent/turn.ts";
import { Kind } from "../../domain/task.ts";
import type { Move } from "../../kernel/workflow.ts";
import { type ChangeState, type StepLimits, TRIAGE } from "../state.ts";
import { isStuck, passReportOn, startStep } from "./steps.ts";

/** Finds the kind of a task that states none. If the model is unsure, a person is asked. */
export function triage(state: ChangeState, limits: StepLimits): Move {
  const stepState = state.steps.get(TRIAGE);
  if (!stepState) return startStep(state, TRIAGE, "triage");
  if (!stepState.done && !isStuck(state, stepState.conversation))
    return stepState.conversation.claim
      ? passReportOn(state, TRIAGE, limits)
      : nextTurn(TRIAGE, stepState.conversation, limits);
  const guess = stepState.conversation.claim?.triage?.kind;
  const subject = {
    question: `What kind of task is this? ${guess ? `The model is unsure whether it is ${guess}` : "The model could not tell"}. One of: ${Kind.options.join(", ")}.`,
    example: `belay answer RUN ${guess ?? "bug"}`,
  };
  return { step: TRIAGE, ask: { kind: "kind", needs: "input", subject } };
}
