import fc from "fast-check";
import { expect, test } from "vitest";
import { findLoop, loopSignal, resultFingerprints } from "../../src/kernel/loops.ts";

const run = (length, step) => Array.from({ length }, (_, n) => ({ tool: "t", call: "c", result: "r", ...step(n) }));

test.each([
  ["one call again and again", () => ({}), 9],
  ["a cycle of three", (n) => ({ call: `${n % 3}`, result: `${n % 3}` }), 11],
  ["one call whose result only counts up", (n) => ({ result: `${n}`, gist: "g" }), 9],
  ["edit and undo, worded anew each time", (n) => ({ call: `${n}`, result: `${n}`, tree: `${n % 2}` }), 5],
  ["other attempts that meet one error", (n) => ({ call: `${n}` }), 9],
  ["other attempts that meet it on other lines", (n) => ({ call: `${n}`, result: `${n}`, gist: "g" }), 13],
])("%s is stopped", (_, step, index) => {
  expect(findLoop(run(40, step))).toBe(index);
});

test.each([
  ["reading on", (n) => ({ call: `${n}`, result: `${n}` })],
  ["rerunning the tests after each real edit", (n) => (n % 2 ? {} : { tool: "edit", call: `${n}`, tree: `${n}` })],
  ["writing file after file", (n) => ({ call: `${n}`, tree: `${n}` })],
  ["looking back now and then", (n) => (n % 4 ? { call: `${n}`, result: `${n}` } : {})],
])("%s is no loop", (_, step) => {
  const steps = run(100, step);
  expect(steps.map((_, n) => loopSignal(steps.slice(0, n + 1)))).toEqual(Array(100).fill("none"));
});

test("no steps are no loop", () => expect(findLoop([])).toBeNull());

const print = fc.constantFrom("a", "b", "c");
const steps = (size) => fc.array(fc.record({ tool: fc.constant("t"), call: print, result: print, tree: print }), size);

test("a warning comes before every stop, and later steps do not move the stop", () => {
  const property = fc.property(steps({ minLength: 20, maxLength: 60 }), (steps) => {
    const stop = findLoop(steps);
    fc.pre(stop !== null);
    expect(steps.slice(0, stop).map((_, n) => loopSignal(steps.slice(0, n + 1)))).toContain("warn");
    expect(findLoop(steps.slice(0, stop + 1))).toBe(stop);
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test("pure repetition ends within 12 calls, whatever came before", () => {
  const property = fc.property(steps({ maxLength: 50 }), (before) => {
    expect(findLoop([...before, ...run(12, () => ({}))])).not.toBeNull();
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test.each([
  ["1 failed in 0.31s", "1 failed in 12.07s"],
  ["✖ discount (1.52ms)\nduration_ms: 61.2", "✖ discount (0.9ms)\nduration_ms: 104.75"],
  ["<Node at 0x7f3a2c1b90d0>", "<Node at 0x7fe81d0044a0>"],
  ["2026-01-02T03:04:05.678Z /tmp/run-a1/x", "2026-01-02T03:05:00.001Z /tmp/run-zq/x"],
])("%j and %j are one result", (first, second) => {
  expect(resultFingerprints(first)).toEqual(resultFingerprints(second));
});

test("other numbers make another result with the same gist, and other words another gist", () => {
  const [first, second, third] = ["got 105", "got 100", "got NaN"].map(resultFingerprints);
  expect(second.result).not.toBe(first.result);
  expect(second.gist).toBe(first.gist);
  expect(third.gist).not.toBe(first.gist);
});
