import { describe, expect, test } from "vitest";
import { RULES } from "../../../src/verify/rules/rules.ts";
import { alarms } from "./change.ts";

const asSavedOnWindows = (text) => text && `\uFEFF${text.replaceAll("\n", "\r\n")}`;

describe.each(RULES)("$name", ({ name, invalid, valid }) => {
  test("has examples of both kinds", () => {
    expect(Math.min(invalid.length, valid.length)).toBeGreaterThan(0);
  });

  test.each(invalid)("flags invalid example %# in $path", (example) => {
    expect(alarms(example).map(({ rule }) => rule)).toContain(name);
  });

  test.each(valid)("passes valid example %# in $path", (example) => {
    expect(alarms(example)).toEqual([]);
  });

  test("finds the same with a byte order mark and CRLF", () => {
    for (const example of [...invalid, ...valid]) {
      const [before, after, tests] = [example.before, example.after, example.tests].map(asSavedOnWindows);
      expect(alarms({ ...example, before, after, tests })).toEqual(alarms(example));
    }
  });
});
