import type { Lab } from "../domain/ports/project.ts";
import { excerpt } from "../text/excerpt.ts";
import { criterionCommands, type Experiment, failedTests, isGreen } from "./experiments/experiment.ts";
import { Bench } from "./experiments/experiment-runner.ts";
import { faultOf, ownModules } from "./experiments/faults.ts";
import type { Fault, Terms, Trial } from "./request.ts";
import { withheldFiles, withheldLines, withWithheld } from "./withheld.ts";

const OUTPUT_CHARS = 4000;

export const NOTHING_TO_RUN: Fault = {
  works: false,
  message: "There is no check to run.",
  output: "",
  cure: 'Name the command that runs the tests: --check "npm test", or `checks` in belay.yaml.',
};

/** Runs the checks on the base, to tell a broken environment from a red test before any work is spent on it. */
export async function tryBase(terms: Terms, lab: Lab, signal: AbortSignal): Promise<Trial> {
  if (!hasCommands(terms)) return NOTHING_TO_RUN;
  const bench = new Bench(terms, lab, signal);
  const base = await bench.base();
  const fault = await environmentFault(base, bench);
  const withheld = await withheldFiles(base.runs, terms, lab.repository);
  if (fault) return { ...withWithheld(fault, withheld), output: excerpt(fault.output, OUTPUT_CHARS) };
  const red = base.runs.filter((run) => !isGreen(run));
  return {
    works: true,
    red: red.map((run) => run.command),
    failingTests: [...new Set(red.flatMap(failedTests).map((test) => test.id))],
    output: red.map((run) => `$ ${run.command}\n${excerpt(run.output, OUTPUT_CHARS / red.length)}`).join("\n\n"),
    generated: [...new Set(base.runs.flatMap((run) => run.generated ?? []))],
    ...(withheld.length > 0 && { withheld: withheldLines(withheld) }),
    timeoutMs: bench.timeoutMs,
  };
}

export function hasCommands(terms: Terms): boolean {
  return terms.policy.checks.length + criterionCommands(terms).length > 0;
}

/** A criterion may name a script or a test that the task has yet to write, so its own failure is no fault. */
export async function environmentFault(experiment: Experiment, { terms, lab }: Bench): Promise<Fault | undefined> {
  const suspects = experiment.runs.filter(
    (run) => !isGreen(run) && (terms.policy.checks.includes(run.command) || run.unprepared || run.end === "service"),
  );
  if (suspects.length === 0) return undefined;
  const files = await lab.repository.list(experiment.arrangement.tree);
  const isOwn = ownModules(files.keys(), terms.description);
  return suspects.map((run) => faultOf(run, isOwn)).find((fault) => fault !== undefined);
}
