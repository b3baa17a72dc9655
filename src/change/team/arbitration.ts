import { TASK_REF } from "../../agent/finish-schemas.ts";
import type { Effect, Move } from "../../kernel/workflow.ts";
import { WRITE_LEVEL } from "../../policy/levels.ts";
import { exitsZero } from "../../verify/experiments/experiment.ts";
import { runFresh } from "../check-effects.ts";
import type { ChangeContext } from "../context.ts";
import { type ChangeState, candidateOf, RUN_STEP_ID } from "../state.ts";
import { disagreementsIn, isQuoted, ruling } from "./disagreements.ts";

/** No step starts while analysts have an open disagreement. */
export function arbitrationMove({ steps, team }: ChangeState): Move | undefined {
  const reports = [...steps].flatMap(([id, { done, conversation }]) =>
    done && conversation.claim?.claims ? [[id, conversation.claim] as const] : [],
  );
  for (const input of reports.length > 1 ? disagreementsIn(new Map(reports)) : []) {
    const record = team.disagreements.find(({ question }) => question === input.question);
    if (!record) return { step: RUN_STEP_ID, perform: { effect: "arbitrate", input } };
    if (!record.settled) return { step: RUN_STEP_ID, ask: { kind: "disagreement", needs: "input", subject: record } };
  }
  return undefined;
}

/** Rechecks each claim by running its test if every claim has one, and otherwise against the quoted source. */
export function arbitrateEffect(context: ChangeContext): Effect<"arbitrate"> {
  return {
    timed: false,
    async execute(record, { signal }) {
      const { state } = context.journal;
      const byTest = state.policy.level > WRITE_LEVEL && record.claims.every(({ test }) => test);
      const claims = [];
      for (const claim of record.claims) {
        const result = byTest && (await runFresh(context, candidateOf(state).tree, claim.test ?? "", signal));
        claims.push({
          ...claim,
          holds: result ? exitsZero(result) : isQuoted(claim, TASK_REF),
        });
      }
      return { output: { ...record, claims, settled: ruling(claims, byTest ? "a test" : "the source") } };
    },
  };
}
