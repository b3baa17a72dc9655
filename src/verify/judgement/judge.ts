import type { Observation } from "../../domain/verdict.ts";
import type { ChangedFile } from "../diff.ts";
import { criterionCommands, type TestMatrix } from "../experiments/experiment.ts";
import type { VerifyConfig } from "../request.ts";
import { commandFindings } from "./command-findings.ts";
import { fails, type History, historiesOf } from "./history.ts";
import { caseOf } from "./table.ts";
import { type TestSources, testFindings } from "./test-findings.ts";

/** What a square of experiments shows. */
export interface MatrixReading {
  readonly matrix: TestMatrix;
  readonly histories: readonly History[];
  readonly observations: readonly Observation[];
}

/** Pure: the commands as wholes first, then each test by the table. */
export function readMatrix(
  matrix: TestMatrix,
  config: VerifyConfig,
  diff: readonly ChangedFile[],
  sources: TestSources,
): MatrixReading {
  const histories = historiesOf(matrix, config.policy.checks, sources);
  const wholes = commandFindings(matrix, config, diff);
  const tabled = histories.filter(({ subject, id }) => subject === "test" || (subject === "check" && !wholes.has(id)));
  const observations = [
    ...wholes.values(),
    ...testFindings(tabled, caseOf(histories, config.kind, config.fixes), sources),
  ];
  const tests = histories.filter(({ subject }) => subject === "test");
  const isAllRed = tests.some(({ b }) => fails(b)) && !tests.some(({ b }) => b === "pass");
  const isRejected = observations.some(({ severity }) => severity === "reject");
  return {
    matrix,
    histories,
    observations: isAllRed && !isRejected ? [NOTHING_PASSES, ...observations] : observations,
  };
}

const NOTHING_PASSES: Observation = {
  rule: "no-tests",
  failure: "false_done",
  severity: "reject",
  message: "No test passes.",
  why: "Nothing shows that any of the code works. If the tests pass in your checkout, they may need a file that git ignores: make it in `build`, in belay.yaml.",
};

const CERTAIN_IN_PART = ["regression", "still-failing", "red-test-silenced", "build-failed", "check-stopped"];

/** Of a square that ran only part of the suite, what the rest could not overturn. */
export function readPart(
  matrix: TestMatrix,
  config: VerifyConfig,
  diff: readonly ChangedFile[],
  sources: TestSources,
): MatrixReading {
  const mayBeProvedElsewhere = config.fixes.length > 0 || criterionCommands(config).length > 0;
  const policy = { ...config.policy, checks: matrix.b.runs.map((run) => run.command) };
  const narrowed = { ...config, policy, criteria: [], kind: mayBeProvedElsewhere ? undefined : config.kind };
  const reading = readMatrix(matrix, narrowed, diff, sources);
  const isCertain = ({ rule, severity }: Observation): boolean =>
    severity === "reject" && CERTAIN_IN_PART.includes(rule);
  return { ...reading, observations: reading.observations.filter(isCertain) };
}
