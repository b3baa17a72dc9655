import { stripVTControlCharacters } from "node:util";
import { excerpt } from "../../text/excerpt.ts";
import { type CheckRun, STATUS_RANK, type TestOutcome, type Unloadable } from "./outcome.ts";

/** The results of one invocation of a runner. */
export interface RunnerResults {
  readonly runner: string;
  readonly tests: readonly TestOutcome[];
  readonly unloadable: readonly Unloadable[];
}

export const SEPARATOR = "::";
export const ENDED_IN_TEST = "The process ended during this test.";
export const ENDED_EARLY = "The process ended before its tests did.";

export function idOf(...parts: readonly string[]): string {
  return parts.join(SEPARATOR);
}

/** Returns the id prefix of all tests under these parts. With no parts, it matches every test. */
export function prefixOf(...parts: readonly string[]): string {
  return parts.map((part) => part + SEPARATOR).join("");
}

export function messageOf(text: string): string {
  return excerpt(stripVTControlCharacters(text));
}

/** Tests that share an id are numbered from the second on. */
export function numbered(tests: readonly TestOutcome[]): TestOutcome[] {
  const counts = new Map<string, number>();
  return tests.map((test) => {
    let { id } = test;
    for (let count = counts.get(id); count !== undefined; count = counts.get(id)) {
      counts.set(id, count + 1);
      id = `${id} #${count + 1}`;
    }
    counts.set(id, 1);
    return { ...test, id };
  });
}

/** A test that ran more than once failed if it ever failed, and was skipped only if it always was. */
export function combine(results: readonly RunnerResults[]): Pick<CheckRun, "runners" | "tests" | "unloadable"> {
  const tests = new Map<string, TestOutcome>();
  for (const test of results.flatMap((result) => result.tests)) {
    const earlier = tests.get(test.id);
    if (!earlier || STATUS_RANK[test.status] > STATUS_RANK[earlier.status]) tests.set(test.id, test);
  }
  const unloadable = new Map(results.flatMap((result) => result.unloadable).map((part) => [part.prefix, part]));
  return {
    runners: [...new Set(results.map((result) => result.runner))].sort(),
    tests: [...tests.values()].sort((a, b) => compare(a.id, b.id)),
    unloadable: [...unloadable.values()].sort((a, b) => compare(a.prefix, b.prefix)),
  };
}

function compare(a: string, b: string): number {
  return a < b ? -1 : 1;
}
