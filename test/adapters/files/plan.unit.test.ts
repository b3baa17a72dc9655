import { expect, test } from "vitest";
import { stringify } from "yaml";
import { readPlan } from "../../../src/adapters/files/plan.ts";
import { scratch, writeFiles } from "../../support/scratch.ts";

const STEP = { id: "fix", agent: "implementer", expected_artifact: "diff", completion_check: { run: "npm test" } };
const PLAN = { goal: "Charge tax after the discount", steps: [STEP] };

function read(content) {
  const folder = scratch();
  writeFiles(folder, { plan: content });
  return readPlan("plan", folder);
}

test("JSON and YAML give the same plan", async () => {
  const fromJson = await read(PLAN);
  expect(fromJson).toMatchObject({ plan: { ...PLAN, requires_approval: ["plan", "first_write", "scope_expansion"] } });
  expect(await read(stringify(PLAN))).toEqual(fromJson);
});

test("a wrong value is a problem of the plan, with its line", async () => {
  expect(await read({ steps: [], budget: { max_steps: 0 } })).toEqual({
    problems: [
      "plan:1: goal is missing; it must be text.",
      'plan:2: steps must be a list of at least one item, not "[]".',
      'plan:4: budget.max_steps must be a whole number above 0, not "0".',
    ],
  });
});

test("an unknown key is a usage error, even beside other faults", async () => {
  await expect(read({ steps: [{ ...STEP, path: ["src"] }] })).rejects.toMatchObject({
    class: "usage",
    message: 'plan:10: unknown key "path" in steps[0]; the nearest known key is "paths".',
  });
});

test("a plan that was cut off is a usage error", async () => {
  await expect(read(JSON.stringify(PLAN).slice(0, -3))).rejects.toMatchObject({ code: "invalid_syntax" });
});
