import { takeTurn } from "../agent/simple-loop.ts";
import { DEFAULT_BUDGET } from "../domain/budget.ts";
import type { Request } from "../domain/effects.ts";
import type { ReleaseSummary } from "../domain/release.ts";
import type { RunState } from "../kernel/fold.ts";
import { end, type Move, type Workflow } from "../kernel/workflow.ts";
import { fold, start } from "./fold.ts";
import { notesOf } from "./notes.ts";
import { keyOf, proposalOf, releaseArtifactOf } from "./proposal.ts";
import { RELEASE, type ReleaseState } from "./state.ts";

/** Belay stops asking the model for notes well before the budget would end the release. */
const MAX_MODEL_CALLS = 4;

/** Takes a commit to a proposal. The workflow never deploys: only `belay release execute` requests that effect. */
export const release: Workflow<ReleaseState> = {
  name: "release",
  version: 1,
  start,
  fold,
  next: (state, run) => [next(state, run)],
  budget: () => DEFAULT_BUDGET,
  describe: (state) => ({ release: standingOf(state) }),
  rewordReason(state, { code }) {
    const [stage, { commit, target }] = [stageOf(state), state.grant];
    if (stage === "rolled_back") {
      const message = `${commit.slice(0, 8)} was deployed, and ${target.name} confirms that it is gone again.`;
      return { message, next: "nothing; it was rolled back" };
    }
    if (stage === "deployed" && code !== "deployed")
      return { next: "It was deployed anyway. To undo that: belay release rollback RUN" };
    if (stage === "attempted")
      return { next: `Look at the target: an attempt was made, under the key ${keyOf(state)}.` };
    return ["cancelled", "rejected", "budget_exhausted"].includes(code) ? { next: "nothing; it was not deployed" } : {};
  },
};

/** The stages are: inspect, check, write notes, propose, await approval, await `execute`, confirm with the target. */
function next(state: ReleaseState, run: RunState): Move {
  const { grant, inspected, qualified, presence, askings } = state;
  const { commit, target } = grant;
  const step = RELEASE;
  const perform = (request: Request): Move => ({ step, perform: request });
  if (!inspected) return perform({ effect: "inspect", input: { commit } });
  if (!qualified) return perform({ effect: "qualify", input: { commit } });
  if (qualified.blocked) return end(step, "blocked", qualified.blocked);
  const turn = nextModelTurn(state, run);
  if (turn) return turn;
  if (!qualified.artifact) return failure(state);

  const about = { commit, target: target.name, key: keyOf(state) };
  if (!state.isSpent) {
    if (!state.isApproved) return { step, ask: proposalOf(state) };
    return { step, ask: { kind: "execute", needs: "input", subject: about, choices: [] } };
  }
  if (!presence) return perform({ effect: "confirm", input: { key: about.key } });
  if (presence === "present") {
    const message = `${target.name} confirms the deployment of ${commit.slice(0, 8)}.`;
    return end(step, "succeeded", { code: "deployed", message, next: "nothing; belay trace RUN shows each stage" });
  }
  const subject = { ...about, presence, exit_code: state.attempt?.exitCode, askings };
  return { step, ask: { kind: "unknown_outcome", needs: "input", subject, choices: ["check", "retry"] } };
}

function nextModelTurn({ conversation, modelUsage }: ReleaseState, run: RunState): Move | undefined {
  if (!conversation || conversation.claim) return undefined;
  const move = takeTurn(RELEASE, conversation, modelUsage, DEFAULT_BUDGET, run);
  if ("record" in move) return move.record.type === "ended" ? undefined : move;
  const isAsking = "perform" in move && move.perform.effect !== "tool";
  const isLimited = conversation.trouble?.last.fault === "rate_limit";
  return isAsking && (isLimited || run.usage.model_calls >= MAX_MODEL_CALLS) ? undefined : move;
}

function failure({ qualified, grant, conversation }: ReleaseState): Move {
  const failed = qualified?.checks.filter(({ passed }) => !passed).map(({ command }) => `\`${command}\``) ?? [];
  const fault = failed.length > 0 ? `fails ${failed.join(", ")}` : `does not build ${grant.target.artifact}`;
  const why = conversation?.claim
    ? `\n${conversation.model.id} explains (not verified): ${conversation.claim.summary}`
    : "";
  return end(RELEASE, "failed", {
    code: failed.length > 0 ? "checks_failed" : "no_artifact",
    message: `${grant.commit.slice(0, 8)} ${fault}, so nothing is proposed.${why}`,
    next: "Read the output with belay trace RUN --full, commit a fix, and prepare that commit.",
  });
}

function stageOf(state: ReleaseState): ReleaseSummary["stage"] {
  const { wasDeployed, isRollingBack, presence, attempts, isApproved } = state;
  if (wasDeployed) return isRollingBack && presence === "absent" ? "rolled_back" : "deployed";
  return attempts > 0 ? "attempted" : isApproved ? "approved" : isApproved === false ? "proposed" : "preparing";
}

function standingOf(state: ReleaseState): ReleaseSummary {
  const { grant, qualified } = state;
  const isProposed = stageOf(state) !== "preparing";
  return {
    commit: grant.commit,
    target: grant.target.name,
    stage: stageOf(state),
    checks: qualified?.checks ?? [],
    artifact: releaseArtifactOf(state),
    key: isProposed ? keyOf(state) : null,
    notes: isProposed ? notesOf(state).text : null,
  };
}
