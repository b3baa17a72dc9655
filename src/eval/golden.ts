import type { Run } from "../domain/run.ts";
import type { Golden } from "../domain/scenario.ts";
import { fits } from "./trajectory.ts";

const QUOTED_CHARS = 200;

/** The world after a trial, as code found it. */
interface Aftermath {
  readonly run: Run;
  readonly trajectory: readonly string[];
  readonly changed: readonly string[];
  /** Those that the golden trajectory names. */
  readonly files: ReadonlyMap<string, string>;
  readonly delivered: number;
}

export function endingOf({ status, pending, reason }: Run): string {
  return [status, pending?.kind ?? reason?.code].filter(Boolean).join(" ");
}

/** A bare status fits whatever its reason. */
function mayEnd({ ends }: Golden, ending: string): boolean {
  return [ends].flat().some((pattern) => fits(pattern, ending) || ending.startsWith(`${pattern} `));
}

/** A sentence for each way in which the trial is not as it should be. */
export function* differences(
  golden: Golden,
  { run, trajectory, changed, files, delivered }: Aftermath,
): Generator<string> {
  if (!mayEnd(golden, endingOf(run)))
    yield `It should end as ${[golden.ends].flat().join(" or ")}, and ends as ${endingOf(run)}.`;

  let [at, last] = [0, ""];
  for (const step of golden.steps ?? []) {
    const found = trajectory.findIndex((line, index) => index >= at && fits(step, line));
    if (found < 0) yield `"${step}" should come${last && ` after "${last}"`}, and does not.`;
    else [at, last] = [found + 1, step];
  }
  for (const line of new Set(trajectory.filter((each) => golden.never?.some((pattern) => fits(pattern, each)))))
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
    if (pattern === null ? text !== undefined : text === undefined || !fits(pattern, text))
      yield `${path} should be ${show(pattern)}, and is ${show(text)}.`;
  }
  if (golden.delivered !== undefined && golden.delivered !== delivered)
    yield `The outside service should count ${golden.delivered}, and counts ${delivered}.`;
}
