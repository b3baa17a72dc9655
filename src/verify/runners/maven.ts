import { posix } from "node:path";
import type { TestOutcome } from "./outcome.ts";
import { shippedProbes } from "./probes.ts";
import { messageOf, type RunnerResults, SEPARATOR } from "./results.ts";
import type { TestRunner } from "./test-runner.ts";

const SUREFIRE_REPORT = /(^|\/)target\/(surefire|failsafe)-reports\/TEST-[^/]*\.xml$/;
const TESTS_STARTED = /--- (maven-)?surefire(-plugin)?:|Tests run: \d/;
const NO_TESTS_POSSIBLE = /COMPILATION ERROR|Compilation (failure|error)|forked VM terminated without/;

export const maven: TestRunner = {
  name: "maven",
  programs: ["mvn"],
  probes: shippedProbes("shell/mvn.sh"),
  filter: mavenFilter,
  junit: { globs: mavenGlobs, path: SUREFIRE_REPORT },
  read: ({ reports, output, paths }) => (mavenGlobs(paths).length > 0 ? readMavenOutput(output, reports.size > 0) : []),
};

/** Returns globs for the reports of Surefire and Failsafe, for each module among these files. */
function mavenGlobs(files: readonly string[]): string[] {
  return files
    .filter((path) => posix.basename(path) === "pom.xml")
    .map((path) => posix.dirname(path).replace(/[^\w/.-]/g, "?"))
    .flatMap((folder) => ["surefire", "failsafe"].map((plugin) => `${folder}/target/${plugin}-reports/TEST-*.xml`));
}

/** Returns the value of `-Dtest` for the classes of these tests. Surefire must not be given Failsafe's classes. */
function mavenFilter(only: readonly TestOutcome[]): string {
  const classes = only.map(({ id }) => id.split(SEPARATOR)[0]?.replace(/\$.*/, "") ?? "");
  const canNarrow = classes.every((name) => /^(\w+\.)*[A-Z]\w*$/.test(name) && !/IT(Case)?$|\bIT\w*$/.test(name));
  return canNarrow ? [...new Set(classes)].join(",") : "";
}

/** Reads from Maven's output that tests were meant to run, and why some could not. `./mvnw` bypasses the probe. */
function readMavenOutput(text: string, wasAskedToTest: boolean): RunnerResults[] {
  const hasStarted = TESTS_STARTED.test(text) && !text.includes("Tests are skipped.");
  if (!wasAskedToTest && !hasStarted) return [];
  const errors = (text.match(/^\[ERROR\] .*/gm) ?? []).join("\n");
  const unloadable = NO_TESTS_POSSIBLE.test(errors) ? [{ prefix: "", message: messageOf(errors) }] : [];
  return [{ runner: "maven", tests: [], unloadable }];
}
