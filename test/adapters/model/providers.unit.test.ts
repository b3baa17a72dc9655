import { describe, expect, test } from "vitest";
import { jsonServer, modelServer } from "../../support/model-server.ts";
import { afterCalls, modelAt, NEVER, REQUEST, said, standIn, WIRES } from "./wire-formats.ts";

const CALL = { name: "read_file", args: '{"path":"a.js"}' };

describe.each(Object.keys(WIRES))("%s", (provider) => {
  const { reply, keyHeader } = WIRES[provider];

  test("gives the visible text, the calls and every token", async () => {
    const { ask, posts } = await standIn(provider, { json: reply() });
    expect(await ask()).toMatchObject({
      text: "Looking.",
      calls: [CALL],
      cutOff: false,
      tokens: {
        input: 100,
        output: 30,
        cachedInput: provider === "ollama" ? 0 : 60,
        cacheWrite: provider === "anthropic" ? 25 : 0,
      },
    });
    expect(posts).toHaveLength(1);
    expect(posts[0].headers[keyHeader[0]]).toBe(keyHeader[1]);
    expect(posts[0].body).toContain("Fix the bug.");
    expect(posts[0].body).not.toContain("$schema");
  });

  test("marks a reply that the token limit ended", async () => {
    const { ask } = await standIn(provider, { json: reply(true) });
    expect(await ask()).toMatchObject({ cutOff: true });
  });
});

async function sentAfterCalls(provider) {
  const { ask, posts } = await standIn(provider, { json: WIRES[provider].reply() });
  await ask(afterCalls((await ask()).memo));
  return posts[1].json;
}

describe("a history goes out in the provider's form, with what it signed", () => {
  test("local", async () => {
    expect(await sentAfterCalls("local")).toMatchObject({
      tool_choice: "required",
      max_tokens: 500,
      messages: [
        { role: "system" },
        { role: "user", content: "Tax is wrong." },
        { tool_calls: [{ id: "a", function: { arguments: '{"path":"a.js"}' } }, { id: "b" }] },
        { role: "tool", tool_call_id: "a", content: "text of a" },
        { role: "tool", tool_call_id: "b" },
      ],
    });
  });

  test("openai", async () => {
    const sent = await sentAfterCalls("openai");
    expect(sent).toMatchObject({ store: false, tool_choice: "required", tools: [{ strict: false }] });
    expect(sent.input.slice(2)).toMatchObject([
      { type: "reasoning", encrypted_content: "SIGNED" },
      { type: "function_call", call_id: "a", arguments: '{"path":"a.js"}' },
      { type: "function_call", call_id: "b" },
      { type: "function_call_output", call_id: "a", output: "text of a" },
      { type: "function_call_output", call_id: "b" },
    ]);
  });

  test("anthropic", async () => {
    const cache_control = { type: "ephemeral" };
    expect(await sentAfterCalls("anthropic")).toMatchObject({
      cache_control,
      system: [{ cache_control }],
      tool_choice: { type: "any" },
      messages: [
        { role: "user" },
        { content: [{ thinking: "Hmm.", signature: "SIGNED" }, { id: "a", input: { path: "a.js" } }, { id: "b" }] },
        { role: "user", content: [{ tool_use_id: "a", content: "text of a" }, { tool_use_id: "b" }] },
      ],
    });
  });

  test("google", async () => {
    const result = { functionResponse: { name: "read_file" } };
    expect(await sentAfterCalls("google")).toMatchObject({
      toolConfig: { functionCallingConfig: { mode: "ANY" } },
      contents: [
        { role: "user" },
        { role: "model", parts: [{ functionCall: { args: { path: "a.js" } }, thoughtSignature: "SIGNED" }, {}] },
        { role: "user", parts: [result, result] },
      ],
    });
  });

  test("ollama, with the window set and silent cuts turned off", async () => {
    expect(await sentAfterCalls("ollama")).toMatchObject({
      options: { num_ctx: 8192, num_predict: 500 },
      truncate: false,
      shift: false,
      stream: true,
      messages: [
        { role: "system" },
        { role: "user" },
        { tool_calls: [{ function: { arguments: { path: "a.js" } } }, {}] },
        { role: "tool", tool_name: "read_file", content: "text of a" },
        { role: "tool" },
      ],
    });
  });
});

test("arguments that are no JSON arrive as they were sent", async () => {
  const { url } = await modelServer([{ tool: "read_file", raw: '{"path":' }]);
  expect((await modelAt("local", url).reply(REQUEST, NEVER)).calls).toEqual([{ name: "read_file", args: '{"path":' }]);
});

test("a history is mended where servers would refuse it", async () => {
  const { url, requests } = await modelServer([{ text: "Fine." }]);
  const messages = [
    { role: "user", text: "half of \uD83D" },
    { role: "assistant", text: " ", calls: [], memo: "[erased]" },
    { role: "user", text: "Go on." },
    { role: "assistant", text: "", calls: [{ id: "a", name: "read<|call|>", args: "{}" }] },
    { role: "tool", id: "a", name: "read<|call|>", text: "" },
  ];
  expect(await modelAt("local", url).reply({ ...REQUEST, messages }, NEVER)).toMatchObject({ text: "Fine." });
  expect(requests[0].messages[1].content).toBe("half of \uFFFD");
});

test.each([
  ['<think>{"name": "finish"}</think>\nHello', "Hello"],
  ["opened in the prompt</think>\nHello", "Hello"],
  ["<think>never closed", ""],
  ["[THINK]Hmm.[/THINK]Hello", "Hello"],
  ["The tag <think>x</think> stays.", "The tag <think>x</think> stays."],
])("reasoning is kept out of the text of %j", async (content, text) => {
  const { ask } = await standIn("local", said(content));
  expect(await ask()).toEqual({ text, calls: [], cutOff: false });
});

test("a server that cannot force a call is asked to only once", async () => {
  const refusal = { status: 400, json: { error: { message: "tool_choice 'required' is not supported" } } };
  const { ask, posts } = await standIn("local", ({ json }) => (json.tool_choice ? refusal : said("Hello")));
  expect([await ask(), await ask()]).toMatchObject([{ text: "Hello" }, { text: "Hello" }]);
  expect(posts.map(({ json }) => json.tool_choice)).toEqual(["required", undefined, undefined]);
});

test("a gateway without the Responses API is asked for chat completions", async () => {
  const { url } = await modelServer([{ tool: "read_file", args: { path: "a.js" } }]);
  expect((await modelAt("openai", url).reply(REQUEST, NEVER)).calls).toEqual([CALL]);
});

describe("a model whose template knows no tools", () => {
  const printed = '{"name": "read_file", "arguments": {"path": "a.js"}}';

  test("on llama.cpp gets them in the prompt, and a grammar, also if it was loading at first", async () => {
    let loading = true;
    const { origin, requests } = await jsonServer(({ path }) => {
      if (loading) return { status: 503, json: { error: { message: "Loading model" } } };
      return path.startsWith("/props") ? { json: { chat_template_caps: { supports_tools: false } } } : said(printed);
    });
    const model = modelAt("local", origin);
    expect(await model.reply(REQUEST, NEVER)).toMatchObject({ fault: "transient" });
    loading = false;
    expect(await model.reply(afterCalls(), NEVER)).toMatchObject({ text: "", calls: [CALL] });
    const { tools, messages, response_format } = requests.at(-1).json;
    expect(tools).toBeUndefined();
    expect(messages.map(({ role }) => role)).toEqual(["system", "user", "assistant", "user"]);
    expect(messages[0].content).toContain("read_file(path): Reads a file.");
    expect(messages[3].content).toMatch(/text of a.*text of b/s);
    expect(response_format.json_schema.schema.anyOf).toMatchObject([{ properties: { name: { enum: ["read_file"] } } }]);
  });

  test("on Ollama is found out by the refusal, once", async () => {
    const { ask, posts } = await standIn("ollama", ({ json }) =>
      json.format
        ? { json: { message: { content: printed }, done: true } }
        : { status: 400, json: { error: "registry.ollama.ai/library/m:latest does not support tools" } },
    );
    expect([await ask(), await ask()]).toMatchObject([{ calls: [CALL] }, { calls: [CALL] }]);
    expect(posts).toHaveLength(3);
  });

  test("has half a call left as text", async () => {
    const refusal = { status: 500, json: { error: { message: "tools param requires --jinja flag" } } };
    const { ask } = await standIn("local", ({ json }) => (json.tools ? refusal : said('{"name": "rea', "length")));
    expect(await ask()).toEqual({ text: '{"name": "rea', calls: [], cutOff: true, schema: "sent" });
  });
});
