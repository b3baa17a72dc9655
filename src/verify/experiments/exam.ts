import type { ProjectPorts } from "../../domain/ports/project.ts";
import type { Tree } from "../../domain/ports/workspace.ts";
import type { VerifyConfig } from "../request.ts";
import { type CommandRun, runOf } from "./experiment.ts";
import { ExperimentRunner } from "./experiment-runner.ts";
import { failuresOf } from "./reruns.ts";

/** Test files that a model wrote from the task, by path. */
export type Exam = ReadonlyMap<string, Uint8Array>;

export const EXAM_FAILED = "exam-failed";

/** Finds the files that fail on the base. Each is run separately. */
export async function tryOnBase(
  exam: Exam,
  config: VerifyConfig,
  project: ProjectPorts,
  signal: AbortSignal,
): Promise<{ red: string[]; printed: string }> {
  const experiments = new ExperimentRunner(config, project, signal);
  await experiments.base();
  const results = await runExam(exam, config.base, experiments);
  return { red: results.filter(({ fails }) => fails).map(({ path }) => path), printed: results.at(-1)?.output ?? "" };
}

/** A file fails if the checks have a failure with it that they do not have without it. */
export async function runExam(
  exam: Exam,
  tree: Tree,
  experiments: ExperimentRunner,
): Promise<{ path: string; fails: boolean; output: string }[]> {
  const without = await experiments.run({ label: "the tree without the analyst's tests", tree });
  const isWorse = (run: CommandRun): boolean => {
    const before = runOf(without, run.command);
    const known = before ? failuresOf(before) : [];
    return (
      run.end !== before?.end ||
      Boolean(run.unprepared) !== Boolean(before.unprepared) ||
      failuresOf(run).some((id) => !known.includes(id))
    );
  };
  const results = [];
  for (const [path, content] of exam) {
    const withFile = await experiments.project.repository.compose(tree, new Map([[path, content]]));
    const { runs } = await experiments.run({ label: "a test of the analyst's", tree: withFile, dependenciesOf: tree });
    results.push({ path, fails: runs.some(isWorse), output: (runs.find(isWorse) ?? runs[0])?.output ?? "" });
  }
  return results;
}
