import type { TestOutcome } from "./outcome.ts";
import { ENDED_EARLY, ENDED_IN_TEST, messageOf } from "./results.ts";

export type LibtestCase = Pick<TestOutcome, "name" | "status" | "message">;

const RESULT =
  /test (\S+|\S.* \(line \d+\))(?: - (?:should panic|compile fail|compile))? \.\.\. (ok\b|FAILED|ignored)?/g;
const CRASH = /^error: (?:doc)?test failed|^ +process didn't exit successfully/m;

/** Reads the text of Rust's test harness for one target. `fault` is what went wrong outside any test. */
export function readLibtest(text: string): { cases: LibtestCase[]; fault?: string } {
  // The examples of one crate may run in several batches.
  const batches = text.split(/^running \d+ tests?$/m).slice(1);
  const cases = batches.flatMap(readBatch);
  const endedEarly = batches.some((batch) => !batch.includes("test result: "));
  if (endedEarly) return { cases, fault: `${ENDED_EARLY}\n${text.replace(RESULT, "").replace(/\n+/g, "\n")}` };
  const isUnexplained = CRASH.test(text) && cases.every(({ status }) => status !== "fail");
  return isUnexplained ? { cases, fault: text } : { cases };
}

function readBatch(batch: string): LibtestCase[] {
  // The tests' own output follows the first of these headings, and must not be read as results.
  const [progress = "", ...trailing] = batch.split(/^(?:failures|successes):$/m);
  const isComplete = batch.includes("test result: ");
  const list = batch.includes("test result: FAILED") ? (trailing.at(-1) ?? "") : "";
  const failed = new Set(list.match(/(?<=^ {4})\S.*/gm));
  const printed = new Map(
    trailing
      .flatMap((part) => part.split(/^---- /m))
      .map((part) => [part.slice(0, part.indexOf(" stdout ----\n")), part.slice(part.indexOf("\n"))]),
  );

  return [...progress.matchAll(RESULT)].map(([, name = "", word]): LibtestCase => {
    if (word === "FAILED" || failed.has(name)) return { name, status: "fail", message: tidy(printed.get(name) ?? "") };
    if (word === "ignored") return { name, status: "skip" };
    // With --nocapture, what a test prints comes between its name and its result.
    return word || isComplete ? { name, status: "pass" } : { name, status: "fail", message: ENDED_IN_TEST };
  });
}

function tidy(printed: string): string {
  return messageOf(printed.replace(/^note: run with `RUST_BACKTRACE.*/m, ""));
}
