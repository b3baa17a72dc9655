import { type CommandRun, type Experiment, exitsZero, failedTests, ranNothing, reportsFailure } from "./experiment.ts";
import type { ExperimentRunner } from "./experiment-runner.ts";

/** Says which failures of a command are in doubt: a test's id, or the command itself for its bare exit code. */
export type Doubt = (command: string, id: string) => boolean;

/** After this long, one rerun has to do. */
const PATIENCE_MS = 20_000;

/** The experiment with those of its doubtful failures counted as passed that pass in a rerun. */
export async function settle(
  experiment: Experiment,
  inDoubt: Doubt,
  attempts: number,
  experiments: ExperimentRunner,
): Promise<Experiment> {
  const runs: CommandRun[] = [];
  for (const run of experiment.runs) {
    const suspects = failuresOf(run).filter((id) => inDoubt(run.command, id));
    const again = (rerun: number, ids?: readonly string[]): Promise<CommandRun> =>
      experiments.again(experiment, run.command, {
        rerun,
        only: ids && failedTests(run).filter(({ id }) => ids.includes(id)),
      });
    const times = run.unloadable.length > 0 && suspects.includes(run.command) ? 1 : attempts;
    runs.push(suspects.length === 0 ? run : await settleRun(run, suspects, times, again));
  }
  return { ...experiment, runs };
}

/** The command stands for a bare exit code and for files that did not load. One that was stopped is not tried again. */
export function failuresOf(run: CommandRun): string[] {
  if (run.unprepared || run.end !== "exited" || ranNothing(run)) return [];
  const failed = failedTests(run).map((test) => test.id);
  return run.unloadable.length > 0 || (failed.length === 0 && !exitsZero(run)) ? [...failed, run.command] : failed;
}

/**
 * The suspects run alone first, which is quick. Passing alone clears none of them, since a change can break a test
 * through what it leaves behind in another: they must also pass in a whole run.
 */
async function settleRun(
  run: CommandRun,
  suspects: readonly string[],
  attempts: number,
  again: (rerun: number, only?: readonly string[]) => Promise<CommandRun>,
): Promise<CommandRun> {
  const repeat = async (ids: readonly string[], alone: boolean): Promise<{ cleared: string[]; last: CommandRun }> => {
    let [open, last, spentMs] = [ids, run, 0];
    for (let rerun = 1; rerun <= attempts && open.length > 0 && spentMs < PATIENCE_MS; rerun++) {
      last = await again(rerun, alone ? open : undefined);
      spentMs += last.durationMs;
      const passed = passesOf(last);
      open = open.filter((id) => !passed.has(id));
    }
    return { cleared: ids.filter((id) => !open.includes(id)), last };
  };
  const hopeful = suspects.includes(run.command) ? suspects : (await repeat(suspects, true)).cleared;
  const { cleared, last } = await repeat(hopeful, false);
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
