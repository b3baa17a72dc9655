import type { Run } from "../domain/run.ts";
import type { ScenarioExpectation } from "../domain/scenario.ts";
import { matchesPattern } from "./trajectory.ts";

const QUOTED_CHARS = 200;

interface TrialResult {
  readonly run: Run;
  readonly trajectory: readonly string[];
  readonly changed: readonly string[];
  /** Holds the contents of the files that the scenario's expectation names. */
  readonly files: ReadonlyMap<string, string>;
  readonly delivered: number;
}

export function endingOf({ status, pending, reason }: Run): string {
  return [status, pending?.kind ?? reason?.code].filter(Boolean).join(" ");
}

/** A status with no reason code matches any reason. */
function mayEnd({ ends }: ScenarioExpectation, ending: string): boolean {
  return [ends].flat().some((pattern) => matchesPattern(pattern, ending) || ending.startsWith(`${pattern} `));
}

/** Yields a sentence for each way in which the trial differs from the scenario's expectation. */
export function* differences(
  golden: ScenarioExpectation,
  { run, trajectory, changed, files, delivered }: TrialResult,
): Generator<string> {
  if (!mayEnd(golden, endingOf(run)))
    yield `It should end as ${[golden.ends].flat().join(" or ")}, and ends as ${endingOf(run)}.`;

  let [at, last] = [0, ""];
  for (const step of golden.steps ?? []) {
    const found = trajectory.findIndex((line, index) => index >= at && matchesPattern(step, line));
    if (found < 0) yield `"${step}" should come${last && ` after "${last}"`}, and does not.`;
    else [at, last] = [found + 1, step];
  }
  for (const line of new Set(
    trajectory.filter((each) => golden.never?.some((pattern) => matchesPattern(pattern, each))),
  ))
    yield `"${line}" should never come, and does.`;

  const why = [
    run.reason?.message,
    JSON.stringify(run.pending?.subject),
    ...(run.job?.items.map(({ note }) => note) ?? []),
  ];
  if (golden.says && !why.join(" ").includes(golden.says))
    yield `It should say "${golden.says}" of why it stopped, and does not.`;
  const list = (paths: readonly string[]): string => paths.toSorted().join(", ") || "nothing";
  if (golden.changed && list(golden.changed) !== list(changed))
    yield `It should change ${list(golden.changed)}, and changes ${list(changed)}.`;
  for (const [path, pattern] of Object.entries(golden.files ?? {})) {
    const text = files.get(path);
    const show = (words: string | null | undefined): string =>
      words == null ? "absent" : JSON.stringify(words.slice(0, QUOTED_CHARS));
    if (pattern === null ? text !== undefined : text === undefined || !matchesPattern(pattern, text))
      yield `${path} should be ${show(pattern)}, and is ${show(text)}.`;
  }
  if (golden.delivered !== undefined && golden.delivered !== delivered)
    yield `The outside service should count ${golden.delivered}, and counts ${delivered}.`;
}
