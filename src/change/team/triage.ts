import { nextTurn } from "../../agent/turn.ts";
import { Kind } from "../../domain/task.ts";
import type { Move } from "../../kernel/workflow.ts";
import { type ChangeState, type StepLimits, TRIAGE } from "../state.ts";
import { isStuck, send, startStep } from "./staffing.ts";

/** Asks a model for the kind of a task that states none. If the model is unsure, it asks a person. */
export function triage(state: ChangeState, moment: StepLimits): Move {
  const own = state.steps.get(TRIAGE);
  if (!own) return startStep(state, TRIAGE, "triage");
  if (!own.done && !isStuck(state, own.conversation))
    return own.conversation.claim ? send(state, TRIAGE, moment) : nextTurn(TRIAGE, own.conversation, moment);
  const guess = own.conversation.claim?.triage?.kind;
  const subject = {
    question: `What kind of task is this? ${guess ? `The model is unsure whether it is ${guess}` : "The model could not tell"}. One of: ${Kind.options.join(", ")}.`,
    example: `belay answer RUN ${guess ?? "bug"}`,
  };
  return { step: TRIAGE, ask: { kind: "kind", needs: "input", subject } };
}
