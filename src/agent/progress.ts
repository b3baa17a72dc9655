import { identityOf } from "../domain/artifact.ts";
import type { Call, ToolResult } from "../domain/effects/agent.ts";
import type { Reason } from "../domain/reason.ts";
import { LOOP_MEMORY, type LoopStep, loopSignal } from "../kernel/loops.ts";
import { findTool, readsOneFile, runsCommand } from "./tools/catalogue.ts";
import type { CopyState } from "./turn-types.ts";

type StallSign = "loop" | "burn";

/** Whether an agent is getting anywhere, judged from its calls and their results alone. */
export interface ProgressState {
  readonly recent: readonly LoopStep[];
  /** Fingerprints of the agent's recent results, and the trees that it has made. */
  readonly evidence: readonly string[];
  /** The number of replies since the last new evidence. */
  readonly repliesWithoutEvidence: number;
  readonly warned: readonly StallSign[];
}

export const INITIAL_PROGRESS: ProgressState = { recent: [], evidence: [], repliesWithoutEvidence: 0, warned: [] };

const EVIDENCE_MEMORY = 100;
const BURN = { warnAt: 12, stopAt: 16 };

export function withReply(progress: ProgressState): ProgressState {
  return { ...progress, repliesWithoutEvidence: progress.repliesWithoutEvidence + 1 };
}

export function withResult(progress: ProgressState, call: Call, output: ToolResult, work: CopyState): ProgressState {
  // A crash is not the agent's doing.
  if (output.status === "unknown")
    return { ...progress, repliesWithoutEvidence: Math.max(progress.repliesWithoutEvidence - 1, 0) };
  const args = identityOf(call.args);
  const step = { tool: call.tool, call: args, result: output.result, gist: output.gist, tree: work.tree };
  // A stash leads back to an earlier tree on purpose, to try the tests without the change.
  const isStash = output.edit !== undefined && runsCommand(call.tool) && /\bgit stash\b/.test(call.target);
  const recent = [...(isStash ? [] : progress.recent.slice(1 - LOOP_MEMORY)), step];
  return withEvidence(withEvidence({ ...progress, recent }, output.edit?.tree), evidenceIn(call, output, work));
}

export function withEvidence(progress: ProgressState, learnt: string | undefined): ProgressState {
  if (learnt === undefined || progress.evidence.includes(learnt)) return progress;
  return {
    ...progress,
    evidence: [...progress.evidence.slice(1 - EVIDENCE_MEMORY), learnt],
    repliesWithoutEvidence: 0,
  };
}

/** Returns a fingerprint of what the call showed. Rereading a file that the agent changed does not count. */
function evidenceIn(
  { tool, target }: Call,
  { status, result, gist, exitCode }: ToolResult,
  work: CopyState,
): string | undefined {
  if (runsCommand(tool)) return `${exitCode} ${gist}`;
  const isInformative = readsOneFile(tool)
    ? !work.changed.includes(target)
    : findTool(tool)?.access === "read" || tool === "ask_human";
  return isInformative && status === "ok" ? result : undefined;
}

/** Warns once about each sign of a stall, and stops the run if it continues. */
export function judgeProgress({
  recent,
  repliesWithoutEvidence,
  warned,
}: ProgressState): { warn: StallSign } | { stop: Reason } | undefined {
  const burn = repliesWithoutEvidence >= BURN.stopAt ? "stop" : repliesWithoutEvidence >= BURN.warnAt ? "warn" : "none";
  const signals = [["loop", loopSignal(recent)] as const, ["burn", burn] as const];
  for (const [sign, signal] of signals) {
    if (signal !== "none" && !warned.includes(sign)) return { warn: sign };
    if (signal === "stop") return { stop: stopped(sign, repliesWithoutEvidence) };
  }
  return undefined;
}

function stopped(sign: StallSign, repliesWithoutEvidence: number): Reason {
  return {
    code: "no_progress",
    message:
      sign === "loop"
        ? "The agent went in circles, repeating the same calls or edits even after a warning."
        : `The agent spent ${repliesWithoutEvidence} model calls in a row without new evidence, even after a warning.`,
    next: 'See what it did with belay trace RUN. Then give it a hint or a stronger model: belay revise RUN "HINT"',
  };
}
