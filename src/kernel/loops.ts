import { digest } from "../domain/hash.ts";

/** One tool call. All but `tool` are opaque fingerprints: the model's prose plays no part, so rewording hides nothing. */
export interface LoopStep {
  readonly tool: string;
  readonly call: string;
  readonly result: string;
  /** The result with its numbers removed. */
  readonly gist?: string;
  /** The workspace after the call. Where it is absent, the workspace is as it was. */
  readonly tree?: string;
}

/** How many steps `loopSignal` looks back. */
export const LOOP_MEMORY = 36;

interface LoopRule {
  /** Counts the last `within` steps that match the rule. It grows by one, so `warnAt` is reached before `stopAt`. */
  readonly count: (steps: readonly LoopStep[], within: number) => number;
  readonly within: number;
  readonly warnAt: number;
  readonly stopAt: number;
}

// Two steps are alike only on the same tree, so rerunning the tests after a real edit is always new.
const sameGist = (a: LoopStep, b: LoopStep): boolean => a.gist === b.gist && a.tool === b.tool && a.tree === b.tree;
const sameResult = (a: LoopStep, b: LoopStep): boolean => a.result === b.result && sameGist(a, b);
const sameCall = (a: LoopStep, b: LoopStep): boolean => a.call === b.call && sameGist(a, b);

const RULES: readonly LoopRule[] = [
  // Repeats and cycles: calls that were made before and taught nothing new.
  { count: seenBefore(sameCall), within: 12, warnAt: 4, stopAt: 9 },
  // Edit and undo: changes that lead back to an earlier tree.
  { count: seenBefore((a, b, last) => a.tree === b.tree && a.tree !== last.tree), within: 16, warnAt: 2, stopAt: 4 },
  // Near-equal attempts: whatever the call, the same answer, or the same but for its numbers.
  { count: likeTheLast(sameResult), within: 12, warnAt: 6, stopAt: 10 },
  { count: likeTheLast(sameGist), within: 16, warnAt: 10, stopAt: 14 },
];

function seenBefore(alike: (step: LoopStep, earlier: LoopStep, previous: LoopStep) => boolean): LoopRule["count"] {
  return (steps, within) =>
    steps.filter(
      (step, at) =>
        at >= steps.length - within &&
        steps.some((earlier, i) => i < at && alike(step, earlier, steps[at - 1] ?? step)),
    ).length;
}

function likeTheLast(alike: (a: LoopStep, b: LoopStep) => boolean): LoopRule["count"] {
  return (steps, within) => steps.slice(-within).filter((step) => alike(step, steps.at(-1) ?? step)).length;
}

/** Says what to do after the last step. If called after every step, it returns "warn" before "stop". */
export function loopSignal(recent: readonly LoopStep[]): "none" | "warn" | "stop" {
  let known: string | undefined;
  const steps = recent.slice(-LOOP_MEMORY).map(({ tool, call, result, gist = result, tree = known }) => {
    known = tree;
    return { tool, call, result, gist, tree };
  });
  let signal: "none" | "warn" = "none";
  for (const { count, within, warnAt, stopAt } of RULES) {
    const signs = count(steps, within);
    if (signs >= stopAt) return "stop";
    if (signs >= warnAt) signal = "warn";
  }
  return signal;
}

/**
 * The index of the step at which a run that goes in circles should be stopped, or null.
 * @experimental
 */
export function findLoop(steps: readonly LoopStep[]): number | null {
  const stop = steps.findIndex(
    (_, at) => loopSignal(steps.slice(Math.max(0, at + 1 - LOOP_MEMORY), at + 1)) === "stop",
  );
  return stop < 0 ? null : stop;
}

const FINGERPRINT_LENGTH = 8;

/** What differs between two runs of the same command. */
const NOISE = new RegExp(
  [
    /(?:\/private)?\/(?:tmp|var\/tmp|var\/folders)\/[^\s"':,)]*/,
    /\b\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.,]*(?:Z|[+-]\d\d:?\d\d)?|\b\d\d?:\d\d:\d\d(?:[.,]\d+)?/,
    /(?<![\w.])\d+(?:\.\d+)? ?(?:[nµum]?s|sec(?:ond)?s?|min(?:ute)?s?|m(?:\d[\d.]*s)?)\b/,
    /\b(?:duration(?:_ms)?|elapsed|time|pid|seed)["']?[:= ]{1,3}["']?[\d.]+|\(node:\d+\)/,
    /\b0x[\da-f]{6,}|(?<=\w)@[\da-f]{6,8}\b|(?<=localhost|127\.0\.0\.1):\d+/,
    /\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "gi",
);

/** Fingerprints a result, ignoring times, durations, addresses and temporary paths. `gist` also ignores all numbers. */
export function resultFingerprints(text: string): { result: string; gist: string } {
  const steady = text.replace(NOISE, "");
  const print = (of: string): string => digest(of).slice(0, FINGERPRINT_LENGTH);
  return { result: print(steady), gist: print(steady.replace(/\d+(?:\.\d+)?/g, "")) };
}
