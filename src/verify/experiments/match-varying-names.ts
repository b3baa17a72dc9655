import type { TestOutcome } from "../runners/outcome.ts";
import { type CommandRun, type Experiment, runOf, type TestMatrix } from "./experiment.ts";
import type { ExperimentRunner } from "./experiment-runner.ts";
import { scopeOf } from "./varying-names.ts";

/** A value from a small range may come up twice in a row. */
const MAX_REPETITIONS = 2;

/**
 * Gives a test whose name holds a random value or the time the same id in every experiment. A and C have the same
 * tests, as do B and D, so ids that differ there either vary or were changed by the code. Rerunning one tree tells
 * which.
 */
export async function matchVaryingNames(matrix: TestMatrix, experiments: ExperimentRunner): Promise<TestMatrix> {
  const { a, b, c, d } = matrix;
  const { names } = experiments;
  const learnFrom = async (experiment: Experiment, twin: Experiment): Promise<void> => {
    for (const run of experiment.runs) await learn(experiment, run, runOf(twin, run.command) ?? run, experiments);
  };
  // A change to tests alone has no separate C and D, so A is compared with B.
  await learnFrom(a, c === a ? b : c);
  if (b !== c) await learnFrom(b, d === b ? a : d);

  const relabelled = new Map(
    [a, b, c, d].map((each) => [
      each,
      { ...each, runs: each.runs.map((run) => ({ ...run, tests: names.relabel(run.tests) })) },
    ]),
  );
  const from = (experiment: Experiment): Experiment => relabelled.get(experiment) ?? experiment;
  return { a: from(a), b: from(b), c: from(c), d: from(d) };
}

async function learn(
  experiment: Experiment,
  run: CommandRun,
  twin: CommandRun,
  experiments: ExperimentRunner,
): Promise<void> {
  const { names } = experiments;
  const isOpen = ({ id }: TestOutcome): boolean => names.labelOf(id) === undefined;
  const unmatched = without(run.tests, twin.tests);
  const scopes = new Set(without(twin.tests, run.tests).map(scopeOf));
  names.keep(without(run.tests, unmatched));
  let suspects = unmatched.filter((test) => isOpen(test) && scopes.has(scopeOf(test)));
  for (let repetition = 0; repetition < MAX_REPETITIONS && suspects.length > 0; repetition++) {
    const { tests } = await experiments.rerunUncached(experiment, run.command, suspects);
    const gone = without(suspects, tests);
    names.learn(gone, without(tests, run.tests).filter(isOpen));
    suspects = without(suspects, gone);
  }
  names.keep(suspects);
}

function without(tests: readonly TestOutcome[], others: readonly TestOutcome[]): TestOutcome[] {
  const ids = new Set(others.map(({ id }) => id));
  return tests.filter(({ id }) => !ids.has(id));
}
