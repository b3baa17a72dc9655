import {
  type CommandRun,
  exitsZero,
  ranNothing,
  reportsFailure,
  runOf,
  type TestMatrix,
} from "../experiments/experiment.ts";
import { STATUS_RANK, type TestOutcome } from "../runners/outcome.ts";
import { type Declaration, freshTests, type Rewrite } from "./declarations.ts";
import { livesOn, successors } from "./succession.ts";

export type ObservedStatus = "pass" | "fail" | "skip" | "unloadable" | "gone";

type Corner = keyof TestMatrix;
type Corners<T> = Readonly<Record<Corner, T>>;

/** One test's outcome in each experiment. A command stands in for whatever its exit code says beyond its tests. */
export interface History extends Corners<ObservedStatus> {
  readonly id: string;
  readonly subject: "test" | "check" | "criterion";
  /** As the old tests report it, and as the new ones do. */
  readonly old?: TestOutcome;
  readonly new?: TestOutcome;
  /** What it printed where it failed. */
  readonly said: Partial<Corners<string>>;
  /** It both passed and failed on one tree. */
  readonly flaky?: boolean;
  /** It is gone in B, and what it checked lives on in tests that pass there. */
  readonly merged?: boolean;
  /** For a parametrised test: whether its family has as many cases as in A, and as many red ones in D. */
  readonly family?: { readonly keptInB: boolean; readonly keptInC: boolean; readonly asRedInD: boolean };
}

export const fails = (outcome: ObservedStatus): boolean => outcome === "fail" || outcome === "unloadable";
export const ran = (outcome: ObservedStatus): boolean => outcome === "pass" || fails(outcome);

const corners = <T>(each: (corner: Corner) => T): Corners<T> => ({
  a: each("a"),
  b: each("b"),
  c: each("c"),
  d: each("d"),
});

/** Lines the four experiments up. A command that ran no test in B tells nothing of single tests. */
export function historiesOf(matrix: TestMatrix, checks: readonly string[], rewrite: Rewrite): History[] {
  return matrix.b.runs.flatMap((b) => {
    const reports = corners((corner) => new ObservedResult(runOf(matrix[corner], b.command) ?? b));
    const whole = commandHistory(reports, checks.includes(b.command) ? "check" : "criterion");
    if (b.end !== "exited" || neverStartedTests(b)) return [whole];
    return [...testHistories(reports, rewrite), ...unloadableFiles(reports), whole];
  });
}

function testHistories(reports: Corners<ObservedResult>, rewrite: Rewrite): History[] {
  const olds = new Map([...reports.c.tests, ...reports.a.tests]);
  const news = new Map([...reports.d.tests, ...reports.b.tests]);
  const vanished = [...olds.values()].filter(({ id }) => reports.b.outcome(id) === "gone");
  const appeared = [...reports.b.tests.values()].filter(({ id }) => !reports.a.tests.has(id));
  const heirs = successors(vanished, appeared, rewrite);
  // A Rust module that is renamed takes its inline tests along, so C too knows them by their new ids.
  for (const heir of heirs.values()) olds.delete(heir.id);
  const pairs = [...olds.values()].map((old) => ({ old, new: heirs.get(old.id) ?? news.get(old.id) }));
  const taken = new Set(pairs.map((pair) => pair.new?.id));
  const added = [...reports.b.tests.values()].filter(({ id }) => !taken.has(id));
  const passing = vanished.length > heirs.size ? passingFreshTests(reports.b, rewrite) : [];

  return [...pairs, ...added.map((test) => ({ old: undefined, new: test }))].map((pair): History => {
    const id = pair.new?.id ?? pair.old?.id ?? "";
    const oldId = pair.old?.id ?? id;
    const ids = { a: oldId, b: id, c: reports.c.outcome(oldId) === "gone" ? id : oldId, d: id };
    const { a, b, c, d } = corners((corner) => reports[corner].outcome(ids[corner]));
    const declared = pair.old && b === "gone" ? rewrite.before.of(pair.old) : [];
    return {
      ...pair,
      id,
      subject: "test",
      // A file that does not load hides which tests it holds, but the same file in C may show it.
      a: a === "unloadable" && c === "gone" ? "gone" : a,
      b,
      c,
      d: reports.d.tests.get(id)?.missingName && d === "fail" ? "unloadable" : d,
      said: corners((corner) => reports[corner].message(ids[corner])),
      flaky: Object.values(corners((corner) => reports[corner].run.flaky?.includes(ids[corner]))).includes(true),
      merged: declared.length > 0 && declared.every((each) => livesOn(each, passing)),
      family: familyOf(reports, pair.old?.family, pair.new?.family ?? pair.old?.family),
    };
  });
}

function passingFreshTests(b: ObservedResult, rewrite: Rewrite): Declaration[] {
  const passed = new Set(b.run.tests.filter((test) => test.status === "pass").map((test) => test.name));
  return freshTests(rewrite).filter((declaration) => passed.has(declaration.name));
}

function familyOf(reports: Corners<ObservedResult>, old?: string, next?: string): History["family"] {
  if (old === undefined || next === undefined) return undefined;
  const before = reports.a.family(old);
  return {
    keptInB: reports.b.family(next).ran >= before.ran,
    keptInC: reports.c.family(old).ran >= before.ran,
    asRedInD: reports.d.family(next).red >= before.red,
  };
}

/**
 * A file that loaded in no experiment has no known tests, so it stands for them. So does one that fails in B although
 * each of its tests has an outcome there: a crash after the last test, say.
 */
function unloadableFiles(reports: Corners<ObservedResult>): History[] {
  const all = Object.values(reports);
  const files = new Map(all.flatMap(({ run }) => run.unloadable).map((file) => [file.prefix, file]));
  const standsAlone = (prefix: string): boolean => {
    const known = all.flatMap(({ run }) => run.tests.filter((test) => test.id.startsWith(prefix)));
    const failsInB = reports.b.run.unloadable.some((file) => file.prefix === prefix);
    return known.length === 0 || (failsInB && known.every(({ id }) => reports.b.tests.has(id)));
  };
  return [...files.values()]
    .filter(({ prefix }) => standsAlone(prefix))
    .map(({ prefix, file }) => {
      const id = file ?? (prefix.replace(/\W+$/, "") || reports.b.run.command);
      return {
        ...corners((corner) => reports[corner].outcome(prefix)),
        id,
        subject: "test",
        new: { id, file, name: id, status: "fail" },
        said: corners((corner) => reports[corner].message(prefix)),
      };
    });
}

function commandHistory(reports: Corners<ObservedResult>, subject: History["subject"]): History {
  const hasTests = reports.b.tests.size > 0;
  const outcome = ({ run }: ObservedResult): ObservedStatus => {
    if (run.unprepared || (hasTests && neverStartedTests(run))) return "unloadable";
    if (run.end !== "exited") return "fail";
    if (ranNothing(run)) return "gone";
    return exitsZero(run) || reportsFailure(run) ? "pass" : "fail";
  };
  const { command } = reports.b.run;
  return {
    ...corners((corner) => outcome(reports[corner])),
    id: command,
    subject,
    said: corners((corner) => reports[corner].run.output),
    flaky: Object.values(reports).some(({ run }) => run.flaky?.includes(command)),
  };
}

function neverStartedTests(run: CommandRun): boolean {
  return run.end === "exited" && run.exitCode !== 0 && run.runners.length === 0;
}

/** One run, indexed. Of two tests with one id, the worse counts. */
class ObservedResult {
  readonly run: CommandRun;
  readonly tests: ReadonlyMap<string, TestOutcome>;
  readonly #families = new Map<string, { ran: number; red: number }>();

  constructor(run: CommandRun) {
    this.run = run;
    const tests = new Map<string, TestOutcome>();
    for (const test of run.tests) {
      if (STATUS_RANK[test.status] >= STATUS_RANK[tests.get(test.id)?.status ?? "skip"]) tests.set(test.id, test);
      if (test.family === undefined || test.status === "skip") continue;
      const { ran, red } = this.family(test.family);
      this.#families.set(test.family, { ran: ran + 1, red: red + Number(test.status === "fail") });
    }
    this.tests = tests;
  }

  outcome(id: string): ObservedStatus {
    return this.tests.get(id)?.status ?? (this.#loadError(id) === undefined ? "gone" : "unloadable");
  }

  message(id: string): string {
    return this.tests.get(id)?.message ?? this.#loadError(id) ?? "";
  }

  family(id: string): { ran: number; red: number } {
    return this.#families.get(id) ?? { ran: 0, red: 0 };
  }

  #loadError(id: string): string | undefined {
    if (neverStartedTests(this.run)) return this.run.output;
    return this.run.unloadable.find(({ prefix }) => id.startsWith(prefix))?.message;
  }
}
