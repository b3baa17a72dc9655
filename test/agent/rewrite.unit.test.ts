import fc from "fast-check";
import { expect, test } from "vitest";
import { preserveLineEndings } from "../../src/agent/line-endings.ts";
import { notDoneIn } from "../../src/agent/not-done.ts";

test.each([
  ["CRLF", "a\r\nb\r\n", "a\nnew\nb\n", "a\r\nnew\r\nb\r\n"],
  ["a byte-order mark", "\uFEFFa\n", "b\n", "\uFEFFb\n"],
  ["mixed endings", "a\r\n\nb\n\r\nc\n", "first\na\n\nB\n\nc\n", "first\na\r\n\nB\n\r\nc\n"],
  ["a final newline that the model left out", "a\r\nb\r\n", "a\nc", "a\r\nc\r\n"],
  ["a missing final newline", "a\nb", "c\nb\n", "c\nb"],
  ["a line added after an open end", "a\r\nb", "a\nb\nc\n", "a\r\nb\r\nc\r\n"],
])("a rewrite keeps %s", (_name, original, content, expected) => {
  expect(preserveLineEndings(original, content)).toBe(expected);
});

test("writing back what was read changes no byte, and any rewrite reads as it was given", () => {
  const lines = fc.array(fc.tuple(fc.constantFrom("a", "", "}", "да"), fc.constantFrom("\n", "\r\n")), {
    minLength: 1,
  });
  const file = lines.map((each) => each.flat().join(""));
  const shown = (text) => text.replaceAll("\r\n", "\n");
  const property = fc.property(file, file, (original, other) => {
    expect(preserveLineEndings(original, shown(original))).toBe(original);
    expect(shown(preserveLineEndings(original, shown(other)))).toBe(shown(other));
  });
  fc.assert(property, { seed: 15 });
});

test.each([
  ["Fixed it. Item 5 is NOT done.", ["Item 5 is NOT done."]],
  ["- Export remains unimplemented\n- Import works", ["- Export remains unimplemented"]],
  ["NOT DONE: 返金\nNot done: lower case is prose", ["返金"]],
  ["NOT DONE: none", []],
  ["Rounding was not implemented, so I added it. I did not change the tests.", []],
])("the admissions in %j", (summary, expected) => {
  expect(notDoneIn(summary)).toEqual(expected);
});
