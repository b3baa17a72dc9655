import type { ProjectPorts } from "../../domain/ports/project.ts";
import type { Tree } from "../../domain/ports/workspace.ts";
import { excerpt } from "../../text/excerpt.ts";
import type { Contribution } from "../contribution.ts";
import type { VerifyConfig } from "../request.ts";
import { type CommandRun, runOf } from "./experiment.ts";
import { ExperimentRunner } from "./experiment-runner.ts";
import { failuresOf } from "./reruns.ts";

/** Test files that a model wrote from the task, by path. */
export type Exam = ReadonlyMap<string, Uint8Array>;

export const EXAM_FAILED = "exam-failed";

/** Which of the files fail on the base, each tried alone. */
export async function tryOnBase(
  exam: Exam,
  config: VerifyConfig,
  project: ProjectPorts,
  signal: AbortSignal,
): Promise<{ red: string[]; printed: string }> {
  const experiments = new ExperimentRunner(config, project, signal);
  await experiments.base();
  const results = await sit(exam, config.base, experiments);
  return { red: results.filter(({ fails }) => fails).map(({ path }) => path), printed: results.at(-1)?.output ?? "" };
}

/** A model can be wrong about what the task asks, so failing its tests is for a person to judge. */
export async function tryExam(exam: Exam, candidate: Tree, experiments: ExperimentRunner): Promise<Contribution> {
  const failed = (await sit(exam, candidate, experiments)).filter(({ fails }) => fails);
  return {
    criteria: [{ text: "The test analyst's tests", before: "fail", after: failed.length > 0 ? "fail" : "pass" }],
    observations: failed.map(({ path, output }) => ({
      rule: EXAM_FAILED,
      failure: "simplification",
      severity: "review",
      path,
      message: "A test that was written from the task alone fails.",
      why: "Either the change does less than the task asks, or the model that wrote the test misread the task.",
      detail: `${Buffer.from(exam.get(path) ?? "")}\n${excerpt(output)}`,
    })),
  };
}

/** A file fails if the checks have a failure with it that they do not have without it. */
async function sit(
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
