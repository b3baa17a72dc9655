import { expect, test } from "vitest";
import { deadlineOf, sinceOf } from "../../src/text/times.ts";

const NOW = new Date(2030, 0, 1).getTime();

test.each(["2030-02-31", "2030-02-29T07:30", "2030-13-01", "5", "1h or so", "1.2.3h", "9999999999999d", ""])(
  "%j is refused as a deadline, and named in the error",
  (given) => expect(() => deadlineOf(given, NOW)).toThrow(`(got "${given}")`),
);

test("a leap day is a date, and a duration may have several units in any letter case", () => {
  expect(deadlineOf("2032-02-29", NOW).at).toBe(new Date(2032, 1, 29).getTime());
  expect(NOW - sinceOf(" 1D 1.5h30m ", NOW)).toBe(26 * 3_600_000);
});
