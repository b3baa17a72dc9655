import { XMLBuilder } from "fast-xml-parser";
import type { Comparison, Evaluation } from "../../domain/evaluation.ts";
import { printable } from "../../text/paint.ts";

/** Writes a JUnit test suite for each evaluation, and one more for a comparison's regressions. */
export function junitOf({ evaluations, regressions }: Comparison): string {
  const suites = evaluations.map(suiteOf);
  const cases = regressions.map(({ name, what }) => ({ $name: what, $classname: name, failure: { $message: what } }));
  const compared = { $name: "regressions", $tests: cases.length, $failures: cases.length, testcase: cases };
  // XML cannot represent most control characters, lone surrogates, U+FFFE or U+FFFF.
  const clean = (_name: string, value: unknown): string =>
    printable(String(value)).replace(/[\ufffe\uffff\p{Cs}]/gu, "");
  const builder = new XMLBuilder({
    ignoreAttributes: false,
    attributeNamePrefix: "$",
    format: true,
    suppressBooleanAttributes: false,
    tagValueProcessor: clean,
    attributeValueProcessor: clean,
  });
  const testsuites = { testsuite: [...suites, ...(evaluations.length > 1 ? [compared] : [])] };
  return builder.build({ "?xml": { $version: "1.0", $encoding: "UTF-8" }, testsuites }).trimEnd();
}

function suiteOf({ name, scripted, scenarios, skipped, versions, metrics }: Evaluation): object {
  const ran = scenarios.map(({ name: scenarioName, trials }) => {
    const failed = trials.find(({ passed }) => !passed);
    const text =
      failed && [...failed.differences, "", ...failed.trajectory, "", `The trace: ${failed.trace}`].join("\n");
    const seconds = trials.reduce((sum, trial) => sum + trial.seconds, 0).toFixed(3);
    return {
      $name: scenarioName,
      $classname: name,
      $time: seconds,
      ...(failed && { failure: { $message: failed.differences[0], "#text": text } }),
    };
  });
  const property = Object.entries({ scripted, ...versions, ...metrics }).map(([$name, value]) => ({
    $name,
    $value: String(value),
  }));
  return {
    $name: name,
    $tests: scenarios.length + skipped.length,
    $failures: scenarios.filter(({ passed }) => !passed).length,
    $skipped: skipped.length,
    properties: { property },
    testcase: [...ran, ...skipped.map(($name) => ({ $name, $classname: name, skipped: "" }))],
  };
}
