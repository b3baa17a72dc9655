import { type CommandRun, type Experiment, exitsZero, failedTests, ranNothing, reportsFailure } from "./experiment.ts";
import type { ExperimentRunner } from "./experiment-runner.ts";

/** Selects the failures to rerun. `id` is a test's id, or the command itself for a bare exit code. */
export type FailureFilter = (command: string, id: string) => boolean;

/** No further rerun starts once reruns have taken this long. */
const RERUN_BUDGET_MS = 20_000;

/** Reruns the selected failures, and counts those that then pass as flaky and passed. */
export async function rerunFailures(
  experiment: Experiment,
  shouldRerun: FailureFilter,
  attempts: number,
  experiments: ExperimentRunner,
): Promise<Experiment> {
  const runs: CommandRun[] = [];
  for (const run of experiment.runs) {
    const suspects = failuresOf(run).filter((id) => shouldRerun(run.command, id));
    const again = (rerun: number, ids?: readonly string[]): Promise<CommandRun> =>
      experiments.again(experiment, run.command, {
        rerun,
        only: ids && failedTests(run).filter(({ id }) => ids.includes(id)),
      });
    const times = run.unloadable.length > 0 && suspects.includes(run.command) ? 1 : attempts;
    runs.push(suspects.length === 0 ? run : await rerunSuspects(run, suspects, times, again));
  }
  return { ...experiment, runs };
}

/** Returns the failed ids. The command stands for a bare exit code or a load error. A stopped run has none. */
export function failuresOf(run: CommandRun): string[] {
  if (run.unprepared || run.end !== "exited" || ranNothing(run)) return [];
  const failed = failedTests(run).map((test) => test.id);
  return run.unloadable.length > 0 || (failed.length === 0 && !exitsZero(run)) ? [...failed, run.command] : failed;
}

/**
 * The suspects first run alone, which is quick. They must then also pass in a full run, since a change can make one
 * test leave state behind that breaks another.
 */
async function rerunSuspects(
  run: CommandRun,
  suspects: readonly string[],
  attempts: number,
  again: (rerun: number, only?: readonly string[]) => Promise<CommandRun>,
): Promise<CommandRun> {
  const repeat = async (ids: readonly string[], alone: boolean): Promise<{ cleared: string[]; last: CommandRun }> => {
    let [open, last, spentMs] = [ids, run, 0];
    for (let rerun = 1; rerun <= attempts && open.length > 0 && spentMs < RERUN_BUDGET_MS; rerun++) {
      last = await again(rerun, alone ? open : undefined);
      spentMs += last.durationMs;
      const passed = passesOf(last);
      open = open.filter((id) => !passed.has(id));
    }
    return { cleared: ids.filter((id) => !open.includes(id)), last };
  };
  const passedAlone = suspects.includes(run.command) ? suspects : (await repeat(suspects, true)).cleared;
  const { cleared, last } = await repeat(passedAlone, false);
  if (cleared.length === 0) return run;

  const passed = new Set([...cleared, ...passesOf(run)]);
  const kept = last.end === "exited" && last.tests.length >= run.tests.length ? last : run;
  const flaky = [...new Set([...cleared, ...failuresOf(kept).filter((id) => passed.has(id))])];
  const tests = kept.tests.map((test) => (flaky.includes(test.id) ? { ...test, status: "pass" as const } : test));
  const isCleared = reportsFailure(kept) && !reportsFailure({ ...kept, tests });
  return { ...kept, tests, flaky, exitCode: isCleared ? 0 : kept.exitCode };
}

function passesOf(run: CommandRun): Set<string> {
  const failed = new Set(failuresOf(run));
  const passed = run.tests.filter((test) => test.status === "pass" && !failed.has(test.id)).map((test) => test.id);
  return new Set(exitsZero(run) && !reportsFailure(run) ? [...passed, run.command] : passed);
}
