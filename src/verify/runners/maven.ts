import { posix } from "node:path";
import type { TestOutcome } from "./outcome.ts";
import { shippedProbes } from "./probes.ts";
import { messageOf, type RunnerResults, SEPARATOR } from "./reading.ts";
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

/** Where Surefire and Failsafe write, for each module among these files. */
function mavenGlobs(files: readonly string[]): string[] {
  return files
    .filter((path) => posix.basename(path) === "pom.xml")
    .map((path) => posix.dirname(path).replace(/[^\w/.-]/g, "?"))
    .flatMap((folder) => ["surefire", "failsafe"].map((plugin) => `${folder}/target/${plugin}-reports/TEST-*.xml`));
}

/** The value of `-Dtest` that picks the classes of these tests. Failsafe's classes must not be handed to Surefire. */
function mavenFilter(only: readonly TestOutcome[]): string {
  const classes = only.map(({ id }) => id.split(SEPARATOR)[0]?.replace(/\$.*/, "") ?? "");
  const canNarrow = classes.every((name) => /^(\w+\.)*[A-Z]\w*$/.test(name) && !/IT(Case)?$|\bIT\w*$/.test(name));
  return canNarrow ? [...new Set(classes)].join(",") : "";
}

/**
 * What only Maven's output tells: that tests were meant to run, and why some could not. The shim cannot say, since
 * `./mvnw` goes past it.
 */
function readMavenOutput(text: string, wasAskedToTest: boolean): RunnerResults[] {
  const hasStarted = TESTS_STARTED.test(text) && !text.includes("Tests are skipped.");
  if (!wasAskedToTest && !hasStarted) return [];
  const errors = (text.match(/^\[ERROR\] .*/gm) ?? []).join("\n");
  const unloadable = NO_TESTS_POSSIBLE.test(errors) ? [{ prefix: "", message: messageOf(errors) }] : [];
  return [{ runner: "maven", tests: [], unloadable }];
}
