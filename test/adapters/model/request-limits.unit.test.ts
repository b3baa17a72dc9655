import { expect, test } from "vitest";
import { openModel } from "../../../src/adapters/model/model.ts";
import { Settings } from "../../../src/domain/settings.ts";
import { jsonServer } from "../../support/model-server.ts";
import { KEY, NEVER, REQUEST, standIn, WIRES } from "./wire-formats.ts";

const LARGE = { ...REQUEST, maxOutputTokens: 32_000 };
const refusal = (message) => ({ status: 400, json: { error: { message } } });

async function sentTo(id, request) {
  const [provider] = id.split("/");
  const { origin, requests } = await jsonServer(() => ({ json: WIRES[provider].reply() }));
  const settings = Settings.parse({ providers: { [provider]: { key_variable: "KEY" } } });
  const model = openModel({ id, baseUrl: origin, settings, env: { KEY }, cwd: "." });
  expect((await model.reply(request, NEVER)).calls).toHaveLength(1);
  return requests.at(-1).json;
}

test.each([
  ["openai/gpt-6.1-sol", { reasoning: { effort: "low" }, max_output_tokens: 32_000 }],
  [
    "anthropic/claude-sonnet-5-5",
    { output_config: { effort: "low" }, thinking: { type: "adaptive" }, max_tokens: 32_000 },
  ],
  ["google/gemini-3.8-flash", { generationConfig: { thinkingConfig: { thinkingLevel: "low" } } }],
  ["google/gemini-2.5-pro", { generationConfig: { thinkingConfig: { thinkingBudget: 1024 } } }],
  ["local/m", { reasoning_effort: "low" }],
  ["ollama/m", { think: "low" }],
])("%s gets the effort in its own form, and none unless it is stated", async (id, form) => {
  expect(await sentTo(id, { ...LARGE, effort: "low" })).toMatchObject(form);
  expect(JSON.stringify(await sentTo(id, LARGE))).not.toMatch(/effort|think/);
});

test("Anthropic is not forced to call a tool while it thinks", async () => {
  expect((await sentTo("anthropic/claude-opus-4-6", { ...LARGE, effort: "high" })).tool_choice?.type).not.toBe("any");
});

test.each([
  ["anthropic", /"thinking"/, "adaptive thinking is not supported on this model"],
  ["anthropic", /"effort"/, "This model does not support the effort parameter."],
  ["ollama", /"think"/, '"m" does not support thinking'],
  ["google", /thinkingLevel/, "thinking_level MEDIUM is not supported by this model"],
  ["local", /reasoning_effort/, 'reasoning_effort "medium" is not supported by the chat template'],
])("%s is asked only once for %s if it refuses", async (provider, field, words) => {
  const good = { json: WIRES[provider].reply() };
  const { ask, posts } = await standIn(provider, ({ body }) => (field.test(body) ? refusal(words) : good));
  const request = { ...REQUEST, effort: "medium" };
  expect([await ask(request), await ask(request)]).toMatchObject([{ text: "Looking." }, { text: "Looking." }]);
  expect(posts).toHaveLength(3);
});

test.each([
  ["openai/gpt-4o", { max_output_tokens: 16_384 }],
  ["openai/gpt-4.1", { max_output_tokens: 32_000 }],
  ["anthropic/claude-3-haiku-20240307", { max_tokens: 4096 }],
  ["google/gemini-2.0-flash", { generationConfig: { maxOutputTokens: 8192 } }],
])("%s is asked for no longer a reply than it can give", async (id, form) => {
  expect(await sentTo(id, LARGE)).toMatchObject(form);
});

test.each([
  "max_tokens is too large: 32000. This model supports at most 8192 completion tokens, whereas you provided 32000.",
  "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]",
  "max_tokens: 32000 > 8192, which is the maximum allowed number of output tokens for model-2025-01",
  "it has a maxOutputTokens value of 32000 but the supported range is from 1 (inclusive) to 8193 (exclusive).",
])("the limit is learnt from %j", async (words) => {
  const good = { json: WIRES.local.reply() };
  const { ask, posts } = await standIn("local", ({ json }) => (json.max_tokens > 8192 ? refusal(words) : good));
  await ask(LARGE);
  await ask(LARGE);
  expect(posts.map(({ json }) => json.max_tokens)).toEqual([32_000, 8192, 8192]);
});

test("an overflow that names the reply cap stays an overflow", async () => {
  const { ask, posts } = await standIn(
    "local",
    refusal("'max_tokens' is too large: 32000. Your request has 9000 input tokens."),
  );
  expect([(await ask(LARGE)).fault, posts.length]).toEqual(["overflow", 1]);
});
