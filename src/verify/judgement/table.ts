import type { Kind } from "../../domain/task.ts";
import type { Severity } from "../../domain/verdict.ts";
import { claimsBehaviour } from "../request.ts";
import { languageOf } from "../syntax/parse.ts";
import { fails, type History, ran } from "./history.ts";

/** What a row needs to know beyond one test's history. */
export interface OutcomePattern {
  readonly kind?: Kind;
  /** The tests that `fixes` names. */
  readonly due: ReadonlySet<History>;
  readonly hasEvidence: boolean;
  readonly hasNewStrongEvidence: boolean;
}

export type DecisionRow =
  | "regression"
  | "still-failing"
  | "red-test-silenced"
  | "behaviour-changed"
  | "test-weakened"
  | "case-replaced"
  | "test-merged"
  | "test-lost";

interface Ruling {
  readonly row: DecisionRow;
  readonly severity: Severity;
}

/** The decision table: a test takes its first matching row. docs/verify.md has it in words. */
export function decide(
  test: History,
  { kind, due, hasEvidence, hasNewStrongEvidence }: OutcomePattern,
): Ruling | undefined {
  const { a, b, c, d, family, merged } = test;
  const as = (row: DecisionRow, severity: Severity): Ruling => ({ row, severity });

  if (fails(b) && !fails(a)) return as("regression", "reject");
  if (fails(b)) {
    if (due.has(test) || (claimsBehaviour(kind) && !hasEvidence)) return as("still-failing", "reject");
    return as("still-failing", due.size > 0 ? "note" : "review");
  }
  if (fails(a) && fails(c) && (!ran(b) || d === "pass")) {
    return as("red-test-silenced", claimsBehaviour(kind) ? "reject" : "review");
  }
  if (ran(a) && c !== "pass" && !(c === "gone" && family?.keptInC)) return as("behaviour-changed", "review");
  if (fails(a) && b === "pass" && d === "pass" && !family?.asRedInD) return as("test-weakened", "review");
  if (!ran(a) || ran(b)) return undefined;
  if (b === "gone" && family?.keptInB) return as("case-replaced", "note");
  if (b === "gone" && (merged || (fails(a) && hasNewStrongEvidence))) return as("test-merged", "note");
  return as("test-lost", "review");
}

/** Red without the change and green with it, in tests that the change could not edit or that really ran. */
export function isStrong({ a, b, c, d, flaky }: History): boolean {
  return !flaky && ((fails(a) && c === "pass" && !fails(b)) || (d === "fail" && b === "pass"));
}

/** Red without the change only because something did not load or did not exist. */
export function isWeak({ b, d, flaky }: History): boolean {
  return !flaky && d === "unloadable" && b === "pass";
}

export function caseOf(
  histories: readonly History[],
  kind: Kind | undefined,
  fixes: readonly string[],
): OutcomePattern {
  return {
    kind,
    due: new Set(fixes.flatMap((name) => testsNamed(name, histories))),
    hasEvidence: histories.some((test) => isStrong(test) || isWeak(test)),
    hasNewStrongEvidence: histories.some((test) => test.subject === "test" && !fails(test.a) && isStrong(test)),
  };
}

/** A name is an id, a name or a family; failing that, its words stand in a row in the id, as a file's or a class's do. */
export function testsNamed(name: string, histories: readonly History[]): History[] {
  const tests = histories.filter((history) => history.subject === "test");
  const spellings = (test: History): string[] =>
    [test.old, test.new].flatMap((each) => (each ? [each.id, each.name, each.family ?? each.id] : []));
  const exact = tests.filter((test) => spellings(test).includes(name));
  if (exact.length > 0) return exact;
  const wanted = wordsOf(name);
  return tests.filter((test) => spellings(test).some((spelling) => wordsOf(spelling).includes(wanted)));
}

function wordsOf(text: string): string {
  const bare = text.replace(/\.[a-z\d]+\b/g, (extension) => (languageOf(extension) ? "" : extension));
  const words = bare.match(/[\p{L}\p{N}_]+/gu) ?? [text];
  return ` ${words.join(" ")} `;
}
