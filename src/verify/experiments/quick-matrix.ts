import type { VerifyRequest } from "../request.ts";
import { type Experiment, failedTests, type TestMatrix } from "./experiment.ts";
import type { ExperimentRunner } from "./experiment-runner.ts";
import type { DiffSplit } from "./split-diff.ts";
import { completeMatrix, runPair } from "./test-matrix.ts";

/** If the checks take less than this, running the failing tests first costs more than it can save. */
const SLOW_MS = 5000;

/** Runs the matrix with the quick checks or, if there are none, with the base's failing tests, if worthwhile. */
export async function quickMatrix(
  split: DiffSplit,
  request: VerifyRequest,
  experiments: ExperimentRunner,
): Promise<TestMatrix | undefined> {
  const base = await experiments.base();
  const { quick_checks: commands, checks } = request.policy;
  if (request.candidate === request.base) return undefined;
  if (commands.length > 0)
    return completeMatrix(await runPair(request, experiments, { commands }), split, request, experiments);

  // A change to the tests may rename the failing ones or add evidence, which only a full run shows.
  if (split.oldCodeNewTests !== request.base) return undefined;
  const runs = base.runs.filter((run) => checks.includes(run.command));
  const only = runs.flatMap(failedTests);
  const isSlow = runs.reduce((sum, run) => sum + run.durationMs, 0) >= SLOW_MS;
  if (only.length === 0 || !isSlow || runs.some((run) => run.unloadable.length > 0)) return undefined;

  const wanted = new Set(only.map((test) => test.id));
  const narrowed = (experiment: Experiment): Experiment => ({
    ...experiment,
    runs: experiment.runs
      .filter((run) => runs.some((each) => each.command === run.command && failedTests(each).length > 0))
      .map((run) => ({ ...run, tests: run.tests.filter((test) => wanted.has(test.id)) })),
  });
  const tried = await experiments.run({
    label: "the tests that were red",
    tree: request.candidate,
    commands: checks,
    only,
  });
  const [a, b] = [narrowed(base), narrowed(tried)];
  return { a, b, c: b, d: a };
}
