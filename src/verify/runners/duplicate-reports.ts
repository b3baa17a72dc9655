import { type RunnerResults, SEPARATOR } from "./results.ts";

/** Drops the JUnit reports that only repeat, under other ids, tests that a probe has already reported. */
export function withoutDuplicateReports(
  written: readonly RunnerResults[],
  probed: readonly RunnerResults[],
): RunnerResults[] {
  if (written.length === 0) return [];
  const known = new Set(probed.flatMap(({ tests }) => tests.flatMap(({ id }) => endings(id))));
  const isFailureKnown = probed.some(hasFailure);
  return written.filter((report) => {
    const duplicates = report.tests.filter(({ id }) => known.has(endings(id).at(-1) ?? ""));
    return duplicates.length <= report.tests.length / 2 || (hasFailure(report) && !isFailureKnown);
  });
}

function hasFailure({ tests, unloadable }: RunnerResults): boolean {
  return unloadable.length > 0 || tests.some(({ status }) => status === "fail");
}

/** A reporter may put a test's groups before its name, with any punctuation between. */
function endings(id: string): string[] {
  const parts = id.split(SEPARATOR).map((part) => part.replace(/[^\p{L}\p{N}]/gu, ""));
  return parts.map((_, start) => parts.slice(start).join(""));
}
