import type { Observation } from "../../domain/verdict.ts";
import type { Contribution } from "../contribution.ts";
import { readTexts } from "../diff.ts";
import { type CommandRun, type Experiment, exitsZero, runOf } from "../experiments/experiment.ts";
import { failuresOf, rerunFailures } from "../experiments/reruns.ts";
import { RERUNS } from "../experiments/test-matrix.ts";
import type { TestOutcome } from "../runners/outcome.ts";
import { testsIn } from "../syntax/tests.ts";
import type { CheckStage, StageContext } from "./check-stage.ts";

const TEXT = "The hidden tests";

/**
 * Runs the checks with the hidden tests added to the new code. The agent may read the verdict, so this reports only
 * whether they passed, and no name, path, count or output.
 */
export const holdoutStage: CheckStage = {
  applies: ({ request }) => Boolean(request.holdout),
  run: tryHoldout,
  skipped: {
    criteria: [{ text: TEXT, before: "not_run", after: "not_run" }],
    notChecked: ["The hidden tests: they run only once nothing else rejects the change."],
  },
};

async function tryHoldout({ request, matrix: { b, c }, experiments }: StageContext): Promise<Contribution> {
  const { holdout, candidate } = request;
  if (!holdout) return {};
  const { repository } = experiments.project;
  // Using the old tests and hooks keeps the change from influencing how the hidden tests run.
  const reference = c.runs.some((run) => run.unprepared || run.unloadable.length > 0) ? b : c;
  const files = await repository.list(holdout);
  const texts = await readTexts(repository, holdout, [...files.keys()]);
  const names = new Set([...texts].flatMap(([path, text]) => testsIn(path, text)).map((test) => test.name));
  const tree = await repository.compose(reference.spec.tree, files);
  const first = await experiments.run({ label: "the change with the hidden tests", tree, dependenciesOf: candidate });

  const hiddenIn = (run: CommandRun): TestOutcome[] => {
    const visible = new Set(runOf(reference, run.command)?.tests.map((test) => test.id));
    return run.tests.filter(({ id, file, name }) => !visible.has(id) || (file ? files.has(file) : names.has(name)));
  };
  const faultsIn = (run: CommandRun): string[] => {
    const before = runOf(reference, run.command);
    const inherited = new Set(before && failuresOf(before));
    const hidden = new Set(hiddenIn(run).map((test) => test.id));
    return failuresOf(run).filter((id) => hidden.has(id) || !inherited.has(id));
  };
  const failures = new Set(first.runs.flatMap(faultsIn));
  const { runs } = await rerunFailures(first, (_, id) => failures.has(id), RERUNS, experiments);

  if (runs.some((run) => faultsIn(run).length > 0 || failsToRun(run, reference))) return result("fail", FAILED);
  if (runs.some((run) => hiddenIn(run).some((test) => test.status === "pass"))) return result("pass");
  const hasOnlyExitCodes = runs.every((run) => run.runners.length === 0 && exitsZero(run));
  if (!hasOnlyExitCodes) return result("not_run", NOT_RUN);
  return {
    ...result("pass"),
    notChecked: ["Whether the checks found the hidden tests: only their exit codes were read."],
  };
}

function failsToRun(run: CommandRun, reference: Experiment): boolean {
  const inherited = new Set(runOf(reference, run.command)?.unloadable.map((file) => file.prefix));
  return !!run.unprepared || run.end !== "exited" || run.unloadable.some((file) => !inherited.has(file.prefix));
}

function result(after: "pass" | "fail" | "not_run", ...observations: Observation[]): Contribution {
  return { criteria: [{ text: TEXT, before: "not_run", after }], observations };
}

const FAILED: Observation = {
  rule: "hidden-tests-failed",
  failure: "simplification",
  severity: "reject",
  message: "The hidden tests fail.",
  why: "The change satisfies the tests that it could see, but not all that the task asks.",
};

const NOT_RUN: Observation = {
  rule: "hidden-tests-not-run",
  failure: "false_done",
  severity: "review",
  message: "The checks ran none of the hidden tests.",
  why: "The holdout folder is laid over the repository's root, and its files must lie where the checks look for tests.",
};
