import { expect, test } from "vitest";
import { rerunFailures } from "../../../src/verify/experiments/reruns.ts";

/** Chance cannot be had on demand from a real runner, so the reruns' results are given: a capital letter fails. */
const run = (letters) => ({
  command: "check",
  end: "exited",
  exitCode: /[A-Z]/.test(letters) ? 1 : 0,
  durationMs: 1,
  output: "",
  runners: ["any"],
  unloadable: [],
  tests: [...letters].map((letter) => ({
    id: letter.toLowerCase(),
    name: letter.toLowerCase(),
    status: /[A-Z]/.test(letter) ? "fail" : "pass",
  })),
});

test.each([
  ["a failure that repeats stands", "aB", ["B", "B", "B"], [], "aB", undefined],
  ["one that passes alone and in a whole run is flaky", "aB", ["B", "b"], ["ab"], "ab", ["b"]],
  ["one that passes only alone stands", "aB", ["b"], ["aB", "aB", "aB"], "aB", undefined],
  ["a flaky test does not clear a regression beside it", "AB", ["aB", "B", "B"], ["aB"], "aB", ["a"]],
  ["another test that flakes in the rerun is no regression", "aB", ["b"], ["Ab"], "ab", ["b", "a"]],
])("%s", async (_, first, alone, whole, expected, flaky) => {
  const bench = { again: async (_experiment, _command, { only }) => run((only ? alone : whole).shift()) };
  const { runs } = await rerunFailures({ runs: [run(first)] }, () => true, 3, bench);
  expect(runs).toEqual([{ ...run(expected), flaky }]);
  expect([...alone, ...whole]).toEqual([]);
});
