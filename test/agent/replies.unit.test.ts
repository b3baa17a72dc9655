import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { readCalls } from "../../src/agent/replies.ts";

const known = new Map(
  Object.entries({
    read_file: z.object({ path: z.string(), start_line: z.number().int().optional() }),
    write_file: z.strictObject({ path: z.string(), content: z.string() }),
    list_files: z.strictObject({ path: z.string().optional() }),
    finish: z.strictObject({ summary: z.string(), assumptions: z.array(z.string()).optional() }),
    delete_file: z.strictObject({ path: z.string() }),
  }),
);
const tools = { known, offered: ["read_file", "write_file", "list_files", "finish"] };
const read = (reply) => readCalls({ text: "", calls: [], cutOff: false, ...reply }, tools);
const made = (name, args, more = {}) => read({ calls: [{ name, args }], ...more })[0];

test("a sound call is left alone", () => {
  const raw = '{"path": "1"}';
  expect(made("read_file", raw)).toEqual({ name: "read_file", raw, repairs: [], args: { path: "1" } });
  expect(made("list_files", "").args).toEqual({});
});

test.each([
  ["read_file", '{"path": "a", "start_line": "3"}', { path: "a", start_line: 3 }],
  ["read_file", '{"path": "a", "start_line": null}', { path: "a" }],
  ["read_file", '{"filePath": "a", "startLine": 3}', { path: "a", start_line: 3 }],
  ["read_file", '{"path": "a", "startLine": 3}', { path: "a", start_line: 3 }],
  ["read_file", '"{\\"path\\": \\"a\\"}"', { path: "a" }],
  ["read_file", '```json\n{"path": "a",}\n```', { path: "a" }],
  ["write_file", '{"path": "a", "content": "[1,\n]"}', { path: "a", content: "[1,\n]" }],
  ["finish", '{"summary": "a", "assumptions": "[\\"b\\"]"}', { summary: "a", assumptions: ["b"] }],
  ["finish", '{"summary": "a", "assumptions": "b"}', { summary: "a", assumptions: ["b"] }],
  ["functions.read_file", '{"path": "a"}', { path: "a" }],
  ["read_file<|channel|>commentary", '{"path": "a"}', { path: "a" }],
  ["ReadFile", '{"path": "a"}', { path: "a" }],
])("%s %j is repaired, and the repair is told", (name, raw, args) => {
  const call = made(name, raw);
  expect([call.args, call.raw]).toEqual([args, raw]);
  expect(call.repairs).not.toEqual([]);
});

test.each([
  ["read_file", "{}", /path: is missing/],
  ["read_file", '{"path": "a", "start_line": "top"}', /start_line/],
  ["write_file", '{"path": "a", "content": null}', /content/],
  ["write_file", '{"path": "a", "content": "b", "mode": 1}', /mode/],
  ["write_file", '{"path": "a", "content": "b', /not one complete JSON/],
  ["read_file", "[]", /wrong/],
  ["read_files", "{}", /no tool "read_files".*read_file, write_file/],
])("%s %j names its fault", (name, raw, problem) => {
  expect(made(name, raw).problem).toMatch(problem);
});

const CALL = '{"name": "read_file", "arguments": {"path": "a"}}';

test("no call of a reply that was cut off can run", () => {
  const calls = [made("read_file", '{"path": "a"}', { cutOff: true }), ...read({ text: CALL, cutOff: true })];
  expect(calls.map(({ args, problem }) => args ?? problem)).toEqual(Array(2).fill(expect.stringMatching(/limit/)));
});

describe("a call printed as text", () => {
  test.each([
    CALL,
    `<tool_call>\n${CALL}\n</tool_call>`,
    `I will read it.\n\`\`\`json\n${CALL}\n\`\`\`\nThen I will fix it.`,
    `[TOOL_CALLS][${CALL}]`,
    '[TOOL_CALLS]read_file[ARGS]{"path": "a"}',
    '<|python_tag|>{"name": "read_file", "parameters": {"path": "a"}}',
    '{"tool": "read_file", "path": "a"}',
    '{"tool_calls": [{"function": {"name": "read_file", "arguments": "{\\"path\\": \\"a\\"}"}}]}',
    '<function=read_file>{"path": "a"}</function>',
    "<tool_call>\n<function=read_file>\n<parameter=path>\na\n</parameter>\n</function>\n</tool_call>",
  ])("is read from %j", (text) => {
    expect(read({ text }).map(({ name, args }) => [name, args])).toEqual([["read_file", { path: "a" }]]);
  });

  test.each([
    "Done. All tests pass.",
    '{"name": "shop", "version": "1.0.0"}',
    '{"name": "delete_file", "arguments": {"path": "a"}}',
    '{"name": "list_files", "description": "Lists files", "parameters": {}}',
    `I could send ${CALL} but I will not.`,
  ])("is not seen in %j", (text) => {
    expect(read({ text })).toEqual([]);
  });

  test("yields to a real call", () => {
    expect(read({ text: CALL, calls: [{ name: "list_files", args: "{}" }] })).toMatchObject([{ name: "list_files" }]);
  });

  test("inside another call's text is only text", () => {
    const text = `<function=write_file><parameter=path>a</parameter><parameter=content>${CALL}</parameter></function>`;
    expect(read({ text })).toMatchObject([{ args: { path: "a", content: CALL } }]);
  });
});

describe("for any content", () => {
  const options = { seed: 1, numRuns: 300 };
  const marks = ['"', "\\", "{", "}", ",", "]", "\n", "a", "😀", "```", "<function=list_files>", "</function>", CALL];
  const content = fc.string({ unit: fc.constantFrom(...marks) });
  const printed = (args) => `<tool_call>${JSON.stringify({ name: "write_file", arguments: args })}`;

  test("it arrives unchanged, made, printed or repaired", () => {
    const property = fc.property(content, (content) => {
      const args = { path: "a", content };
      const slipped = JSON.stringify({ file: "a", content }).replace(/\}$/, ",}");
      const calls = [made("write_file", JSON.stringify(args)), made("write_file", slipped)];
      expect([...calls, ...read({ text: printed(args) })].map((call) => call.args)).toEqual([args, args, args]);
    });
    fc.assert(property, options);
  });

  test("no part of a call can run", () => {
    const property = fc.property(content, fc.nat(), (content, cut) => {
      const part = (whole) => whole.slice(0, cut % whole.length);
      const args = { path: "a", content };
      const calls = [made("write_file", part(JSON.stringify(args))), ...read({ text: part(printed(args)) })];
      expect(calls.filter((call) => call.args)).toEqual([]);
    });
    fc.assert(property, options);
  });

  test("a call has arguments that fit its schema, or a problem", () => {
    const key = fc.constantFrom("path", "summary", "assumptions", "file", "__proto__", "constructor", "toString");
    const property = fc.property(
      fc.constantFrom(...known.keys()),
      fc.dictionary(key, fc.jsonValue()),
      (name, given) => {
        const { args, problem } = made(name, JSON.stringify(given));
        expect(known.get(name).safeParse(args).success).toBe(problem === undefined);
      },
    );
    fc.assert(property, options);
  });
});
