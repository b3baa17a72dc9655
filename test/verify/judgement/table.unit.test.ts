import fc from "fast-check";
import { expect, test } from "vitest";
import { decide, decisionContext, testsNamed } from "../../../src/verify/judgement/decision-table.ts";
import { fails, ran } from "../../../src/verify/judgement/test-outcomes.ts";

const history = (outcomes, more = {}) => {
  const [a, b, c, d] = outcomes.split(" ");
  return { id: "t", subject: "test", a, b, c, d, output: {}, ...more };
};
const PROVED = { kind: "bug", mustPass: new Set(), hasEvidence: true, hasNewStrongEvidence: false };
const FAMILY = { family: { keptInB: true, keptInC: true, asRedInD: true } };

test.each([
  ["pass pass pass pass", {}, {}, undefined],
  ["fail pass pass fail", {}, {}, undefined],
  ["gone pass gone fail", {}, {}, undefined],
  ["pass fail fail pass", {}, {}, "regression reject"],
  ["gone unloadable gone gone", {}, {}, "regression reject"],
  ["fail fail fail fail", {}, {}, "still-failing review"],
  ["fail fail fail fail", {}, { hasEvidence: false }, "still-failing reject"],
  ["fail fail fail fail", {}, { mustPass: new Set([{}]) }, "still-failing note"],
  ["fail skip fail skip", {}, {}, "red-test-silenced reject"],
  ["fail pass fail pass", {}, { kind: "chore" }, "red-test-silenced review"],
  ["fail gone fail gone", { ...FAMILY, merged: true }, {}, "red-test-silenced reject"],
  ["pass pass fail fail", {}, {}, "behaviour-changed review"],
  ["pass skip skip pass", {}, {}, "behaviour-changed review"],
  ["fail pass pass pass", {}, {}, "test-weakened review"],
  ["fail pass pass pass", FAMILY, {}, undefined],
  ["pass gone pass gone", FAMILY, {}, "case-replaced note"],
  ["fail gone pass gone", {}, { hasNewStrongEvidence: true }, "test-merged note"],
  ["pass gone pass gone", { merged: true }, {}, "test-merged note"],
  ["pass gone pass gone", {}, { hasNewStrongEvidence: true }, "test-lost review"],
  ["pass skip pass skip", FAMILY, {}, "test-lost review"],
])("A B C D = %s, with %j and %j, is %s", (outcomes, more, matter, expected) => {
  const ruling = decide(history(outcomes, more), { ...PROVED, ...matter });
  expect(ruling && `${ruling.row} ${ruling.severity}`).toBe(expected);
});

test("no history gets past the table with a failure in B or C, or with a test that stopped running", () => {
  const outcome = fc.constantFrom("pass", "fail", "skip", "unloadable", "gone");
  const flag = fc.boolean();
  const family = fc.option(fc.record({ keptInB: flag, keptInC: flag, asRedInD: flag }), { nil: undefined });
  const tests = fc.record({ a: outcome, b: outcome, c: outcome, d: outcome, merged: flag, family });
  const kind = fc.constantFrom("bug", "feature", "chore", undefined);
  const property = fc.property(tests, kind, (each, kind) => {
    const ruling = decide(each, decisionContext([each], kind, []));
    if (fails(each.b) || (ran(each.a) && fails(each.c))) expect(ruling.severity).not.toBe("note");
    if (ran(each.a) && !ran(each.b)) expect(ruling).toBeDefined();
  });
  fc.assert(property, { seed: 1, numRuns: 3000 });
});

test.each([
  ["test_tax", ["tests/test_a.py::Bill::test_tax[1]"]],
  ["tests/test_a.py", ["tests/test_a.py::Bill::test_tax[1]", "tests/test_a.py::Bill::test_tax_free"]],
  ["tests.test_a.Bill.test_tax_free", ["tests/test_a.py::Bill::test_tax_free"]],
  ["tax", []],
])("`fixes` may spell a test %s", (name, ids) => {
  const reported = [
    { id: "tests/test_a.py::Bill::test_tax[1]", name: "test_tax" },
    { id: "tests/test_a.py::Bill::test_tax_free", name: "test_tax_free" },
  ];
  const histories = reported.map((old) => history("fail pass pass fail", { id: old.id, old }));
  expect(testsNamed(name, histories).map(({ id }) => id)).toEqual(ids);
});
