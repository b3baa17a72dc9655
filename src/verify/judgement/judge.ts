import type { Observation } from "../../domain/verdict.ts";
import type { ChangedFile } from "../diff.ts";
import { criterionCommands, type Square } from "../experiments/experiment.ts";
import type { Terms } from "../request.ts";
import { commandFindings } from "./command-findings.ts";
import { fails, type History, historiesOf } from "./history.ts";
import { caseOf } from "./table.ts";
import { type TestSources, testFindings } from "./test-findings.ts";

/** What a square of experiments shows. */
export interface Reading {
  readonly square: Square;
  readonly histories: readonly History[];
  readonly observations: readonly Observation[];
}

/** Pure: the commands as wholes first, then each test by the table. */
export function readSquare(square: Square, terms: Terms, diff: readonly ChangedFile[], sources: TestSources): Reading {
  const histories = historiesOf(square, terms.policy.checks, sources);
  const wholes = commandFindings(square, terms, diff);
  const tabled = histories.filter(({ subject, id }) => subject === "test" || (subject === "check" && !wholes.has(id)));
  const observations = [
    ...wholes.values(),
    ...testFindings(tabled, caseOf(histories, terms.kind, terms.fixes), sources),
  ];
  const tests = histories.filter(({ subject }) => subject === "test");
  const isAllRed = tests.some(({ b }) => fails(b)) && !tests.some(({ b }) => b === "pass");
  const isRejected = observations.some(({ severity }) => severity === "reject");
  return {
    square,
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
export function readPart(square: Square, terms: Terms, diff: readonly ChangedFile[], sources: TestSources): Reading {
  const mayBeProvedElsewhere = terms.fixes.length > 0 || criterionCommands(terms).length > 0;
  const policy = { ...terms.policy, checks: square.b.runs.map((run) => run.command) };
  const narrowed = { ...terms, policy, criteria: [], kind: mayBeProvedElsewhere ? undefined : terms.kind };
  const reading = readSquare(square, narrowed, diff, sources);
  const isCertain = ({ rule, severity }: Observation): boolean =>
    severity === "reject" && CERTAIN_IN_PART.includes(rule);
  return { ...reading, observations: reading.observations.filter(isCertain) };
}
