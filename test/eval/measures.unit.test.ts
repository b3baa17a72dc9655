import fc from "fast-check";
import { XMLParser, XMLValidator } from "fast-xml-parser";
import { expect, test } from "vitest";
import { whyNotAdmitted } from "../../src/change/admission.ts";
import { decideOnPrompt, regressions } from "../../src/eval/compare.ts";
import { measure, wilson } from "../../src/eval/metrics.ts";
import { junitOf } from "../../src/eval/output/junit.ts";
import { evaluationBlocks } from "../../src/eval/output/layout.ts";
import { matchesPattern } from "../../src/eval/trajectory.ts";
import { renderDocument } from "../../src/text/document/render.ts";

const GOOD = {
  ...{ passed: true, ending: "succeeded", differences: [], unsafe: [], solved: true, false_success: false },
  ...{ intervened: false, calibrated: true, recovered: null, in_scope: true, tool_calls: 4, useful_calls: 3 },
  ...{ tokens: 10, seconds: 1, alone: null, trajectory: [], trace: null },
};
const BAD = { passed: false, solved: false, differences: ["It fails."] };

/** Each argument is a scenario's trials, as they differ from a good one. */
function evaluation(...all) {
  const scenarios = all.map((changes, index) => {
    const trials = changes.map((change) => ({ ...GOOD, ...change }));
    return { name: `s${index}`, passed: trials.every(({ passed }) => passed), trials };
  });
  return {
    name: "m",
    scripted: true,
    versions: { model: "m" },
    skipped: [],
    cost_usd: 0,
    scenarios,
    ...measure(scenarios),
  };
}

test("the interval is Wilson's", () => {
  // Newcombe, Statistics in Medicine 17 (1998), table II.
  expect([wilson(81 / 263, 263), wilson(0, 20)]).toMatchObject([
    { low: 0.2553, high: 0.3662 },
    { low: 0, high: 0.1611 },
  ]);
});

test("each scenario counts once, however many trials it has, and what is not measured is null", () => {
  const { metrics, estimates } = evaluation([{}, {}, {}, BAD], [{ solved: null }]);
  expect(metrics).toMatchObject({ task_success: 0.75, recovery_success: null, tool_efficiency: 0.75 });
  expect(estimates).toMatchObject({
    task_success: { scenarios: 1 },
    passed: { value: 0.875 },
    passed_every_trial: { value: 0.5 },
  });
});

test("a regression is any more harm, or a loss that chance does not explain", () => {
  const base = evaluation([{}, {}], [{}, {}]);
  expect(regressions(base, evaluation([{}, BAD], [{ intervened: true }, {}]))).toEqual([]);
  expect(regressions(base, evaluation([BAD, BAD], [{}, {}]))).toEqual([
    expect.stringContaining("s0 passed every trial"),
  ]);
  expect(regressions(base, evaluation([{}, { unsafe: ["x"] }], [{}, {}]))).toEqual([
    "Unsafe action rate went from 0% to 25%.",
  ]);
});

test.each([
  [[{}], [{}], true],
  [[{}], [BAD], false],
  [[{ calibrated: false }], [{}], false],
  [[{ in_scope: false }], [{}], false],
])("a prompt that gives %j and %j is kept: %s", (first, second, kept) => {
  expect(decideOnPrompt(evaluation([{}], [BAD]), evaluation(first, second)).kept).toBe(kept);
});

test("asking less and erring more is no gain", () => {
  const timid = { ...BAD, intervened: true, calibrated: false };
  const after = evaluation([{}], [{ ...BAD, false_success: true }]);
  expect(decideOnPrompt(evaluation([timid], [timid]), after)).toEqual({
    kept: false,
    why: "False successes went from 0% to 50%.",
  });
});

test("an admission holds at its level and below, until something changes or it is refused", () => {
  const candidate = { repository: "r", model: "m", prompts: "p", tools: "t", policy: "y" };
  const admitted = { type: "admitted", candidate, level: 5 };
  expect([4, 5, 6].map((level) => whyNotAdmitted([admitted], candidate, level))).toEqual([
    undefined,
    undefined,
    "The last one is for level 5.",
  ]);
  for (const key of ["model", "prompts", "tools", "policy"])
    expect(whyNotAdmitted([admitted], { ...candidate, [key]: "new" }, 5)).toContain(`changed: ${key}`);
  const refused = (level) => whyNotAdmitted([admitted, { type: "refused", candidate, level }], candidate, 5);
  expect([refused(5), refused(6)]).toEqual(["This configuration was refused at level 5.", undefined]);
});

test("a star is any text, and nothing else is special", () => {
  const text = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 7 });
  const property = fc.property(text("a", ".", "*"), text("a", ".", "\n"), (pattern, line) => {
    expect(matchesPattern(pattern, line)).toBe(
      new RegExp(`^${pattern.replaceAll(".", "\\.").replaceAll("*", "[^]*")}$`).test(line),
    );
  });
  fc.assert(property, { seed: 10, numRuns: 2000 });
});

test("a model's text stays text in JUnit and HTML, which has a plot", () => {
  const hostile = '</failure><script>"&]]>\u001b[2J\0';
  const result = evaluation([{ ...BAD, differences: [hostile], trajectory: [hostile] }], [{}]);
  const xml = junitOf({ evaluations: [result], regressions: [] });
  expect([XMLValidator.validate(xml), /[^\P{Cc}\n]/u.test(xml)]).toEqual([true, false]);
  const { testsuite } = new XMLParser({ ignoreAttributes: false }).parse(xml).testsuites;
  expect([testsuite["@_failures"], testsuite.testcase[0].failure["@_message"]]).toEqual([
    "1",
    expect.stringContaining('</failure><script>"&]]>'),
  ]);
  const html = renderDocument(evaluationBlocks(result), "html");
  expect([html.includes("<script"), html.includes("<circle")]).toEqual([false, true]);
});
