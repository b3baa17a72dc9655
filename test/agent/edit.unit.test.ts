import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { applyEdit } from "../../src/agent/apply-edit.ts";

function edit(file, oldText, newText) {
  const edited = applyEdit(Buffer.from(file), oldText, newText);
  return edited.content?.toString() ?? edited;
}

test.each([
  ["an exact quote", "a = 1\nb = 2\n", "b = 2", "b = $&", "a = 1\nb = $&\n"],
  ["an exact quote before a loose one", "x \nx\n", "x\n", "y\n", "x \ny\n"],
  ["a deletion", "a\nb\nc\n", "b\n", "", "a\nc\n"],
  ["CRLF and a BOM", "\uFEFFa\r\nb\r\n", "a\nb", "a\nx\ny", "\uFEFFa\r\nx\r\ny\r\n"],
  ["a quote with CRLF", "a\nb\n", "a\r\nb", "a\r\nc", "a\nc\n"],
  ["mixed endings", "a\r\nb\nc\r\n", "a\nb\nc", "a\nb\nd", "a\r\nb\nd\r\n"],
  ["no final newline", "a\nb", "b\n", "c\n", "a\nc"],
  ["trailing space in the file", "a  \nb\n", "a\nb", "a\nc", "a  \nc\n"],
  ["trailing space in the quote", "a\nb\n", "a \nb", "x\nb", "x\nb\n"],
  ["lost indentation", "  if a:\n    b\n", "if a:\n  b", "if a:\n  b\n  c", "  if a:\n    b\n    c\n"],
  ["too much indentation", "if a:\n  b\n", "    b", "    c\n    d", "if a:\n  c\n  d\n"],
  ["spaces for tabs", "{\n\tb\n}\n", "    b\n}", "    if c {\n        b\n    }\n}", "{\n\tif c {\n\t\tb\n\t}\n}\n"],
  ["plain quotes and dashes", "— “x”\n“a” – 1\n— y\n", '"a" - 1', '"a" - 2', '— “x”\n"a" - 2\n— y\n'],
  ["context that keeps its typography", "// it’s\nb\n", "// it's\nb", "// it's\nc", "// it’s\nc\n"],
  ["any script", "имя = '名前' # 😀\n", "名前", "名字", "имя = '名字' # 😀\n"],
])("%s", (_, file, oldText, newText, expected) => {
  expect(edit(file, oldText, newText)).toBe(expected);
});

test.each([
  ["several matches", "x\ny\nx\n", "x", "z", /2 places \(lines 1, 3\)/],
  ["matches that overlap", "aaa", "aa", "b", /2 places/],
  ["several loose matches", " x\n y\n\tx\n\ty\n", "x\ny", "z", /lines 1, 3/],
  ["a near miss", "a\n\n\n\n\n\nreturn net + tax;\n", "return net - tax;", "z", /line 7.*return net \+ tax;/s],
  ["space inside a line", "ab\n", "a ", "z", /not in the file/],
  ["an empty quote", "a", "", "z", /empty/],
  ["no change", "a\r\nb\r\n", "a\nb", "a\nb", /changes nothing/],
])("%s is a problem", (_, file, oldText, newText, problem) => {
  expect(edit(file, oldText, newText)).toEqual({ problem: expect.stringMatching(problem) });
});

test("the edited region comes back with three lines around it", () => {
  expect(applyEdit(Buffer.from([..."abcdefghi"].join("\r\n")), "e", "é").region).toBe([..."bcdéfgh"].join("\n"));
});

describe("for any file", () => {
  const options = { seed: 1, numRuns: 1000 };
  const pieces = ["a", " ", "\t", "\n", "\r\n", "\r", "“", "—", "\u00A0", "\uFEFF", [0xff], [0xe2, 0x80], [0]];
  const bytes = fc.array(fc.constantFrom(...pieces.map((piece) => Buffer.from(piece)))).map(Buffer.concat);
  const space = fc.constantFrom("", " ", "    ", "\t");
  const ending = fc.constantFrom("\n", "\r\n");

  test("bytes outside the match survive, however loosely it is quoted", () => {
    const line = fc.record({ indent: space, quotedIndent: space, trail: space, ending, curly: fc.boolean() });
    const property = fc.property(bytes, fc.array(line, { minLength: 1 }), bytes, (before, lines, after) => {
      const passage = lines.map((l, n) => `${l.indent}old${n}${l.curly ? "’" : "'"}${l.trail}${l.ending}`).join("");
      const quote = lines.map((l, n) => `${l.quotedIndent}old${n}'\n`).join("");
      const head = Buffer.concat([before, Buffer.from("\n")]);
      const { content } = applyEdit(Buffer.concat([head, Buffer.from(passage), after]), quote, "new\n");
      expect(content.subarray(0, head.length)).toEqual(head);
      expect(content.subarray(content.length - after.length)).toEqual(after);
      expect(content.subarray(head.length, content.length - after.length).toString()).toMatch(/^[ \t]*new\r?\n$/);
    });
    fc.assert(property, options);
  });

  test("a quote that is there once is replaced exactly", () => {
    const text = fc.string({ unit: fc.constantFrom("a", "b", " ", "\t", "\n", "é", "“"), maxLength: 20 });
    const property = fc.property(text, text, text, text, (head, oldText, tail, newText) => {
      const file = head + oldText + tail;
      fc.pre(oldText !== "" && oldText !== newText && file.indexOf(oldText) === file.lastIndexOf(oldText));
      expect(edit(file, oldText, newText)).toBe(head + newText + tail);
    });
    fc.assert(property, options);
  });

  test("a loose match changes no letter but those quoted", () => {
    const unit = fc.constantFrom("a", "b", " ", "\t", "\n", "\r\n");
    const text = (maxLength) => fc.string({ unit, maxLength });
    const letters = (of) => of.replace(/\s/g, "");
    const property = fc.property(text(12), text(4), text(4), (file, oldText, newText) => {
      const edited = edit(file, oldText, `${newText}X`);
      fc.pre(typeof edited === "string");
      expect(letters(edited).replace(`${letters(newText)}X`, letters(oldText))).toBe(letters(file));
    });
    fc.assert(property, options);
  });
});
