import { describe, expect, test } from "vitest";
import { revise, run } from "../../src/index.ts";
import { jsonServer } from "../support/model-server.ts";
import { finish, fix, project, read, standing } from "../support/project.ts";

const KEYS = { OPENAI_API_KEY: "not-a-real-key" };
const asked = ({ reasoning_effort, max_tokens }) => [reasoning_effort, max_tokens];
const ownModel = async (shop, done) => (await shop.events(done))[0].grant.models[0];

test.each([
  ["most of each prompt as cached", true, 1_000_000],
  ["no cache reads", false, 6_000_000],
])("a 60-call run takes at most half of the default budget, if the server reports %s", async (_, caches, most) => {
  const pages = Array.from({ length: 58 }, (_, n) => [`docs/p${n}.md`, `page ${n}: ${"one more word ".repeat(650)}\n`]);
  const script = [...pages.map(([path]) => read(path)), fix, finish];
  let [turn, cached, total] = [0, 0, 0];
  const { origin } = await jsonServer(({ json, body }) => {
    if (!json) return { status: 404, json: {} };
    const { tool: name, args } = script[turn++];
    const message = { tool_calls: [{ id: "1", function: { name, arguments: JSON.stringify(args) } }] };
    const prompt_tokens = Math.ceil(body.length / 3.5);
    const usage = { prompt_tokens, completion_tokens: 3000, prompt_tokens_details: { cached_tokens: cached } };
    [cached, total] = [caches ? prompt_tokens : 0, total + prompt_tokens];
    return { json: { choices: [{ message, finish_reason: "tool_calls" }], usage } };
  });
  const { place } = project({ files: Object.fromEntries(pages) });
  const model = { model: "local/m", baseUrl: origin, contextTokens: 400_000 };
  const done = await run("Coupons are taxed", { ...place, ...model, kind: "bug", yes: true });
  expect([standing(done), done.usage.model_calls]).toEqual(["succeeded", 60]);
  expect(total).toBeGreaterThan(4_000_000);
  expect(done.usage.tokens).toBeLessThan(most);
  for (const [key, spent] of Object.entries(done.usage))
    expect(spent).toBeLessThanOrEqual((done.budget[`max_${key}`] ?? 0) / 2);
});

test("a hosted model has its list price and a bounded window, and the user's own come first", async () => {
  const model = "openai/gpt-6.1-sol";
  const listed = project({ variables: KEYS });
  const done = await listed.run([fix, finish], { model, budget: { max_cost_usd: 5 } });
  expect([standing(done), done.usage.cost_usd > 0]).toEqual(["succeeded", true]);
  expect(await ownModel(listed, done)).toMatchObject({ windowTokens: 200_000 });
  expect(listed.model.requests[0].max_completion_tokens).toBe(32_000);

  const price = { input: 1, output: 1 };
  const own = project({ variables: KEYS, settings: { prices: { [model]: price } } });
  const frozen = await ownModel(own, await own.run([fix, finish], { model, contextTokens: 900_000 }));
  expect([frozen.price, frozen.windowTokens]).toEqual([price, 900_000]);
});

test.each([{ max_tokens: 12_000 }, { max_cost_usd: 0.1 }])(
  "a large reply cap does not stop a run under %j",
  async (budget) => {
    const shop = project({ settings: { prices: { "local/scripted": { input: 2, output: 10 } } } });
    expect(standing(await shop.run([fix, finish], { contextTokens: 400_000, budget }))).toBe("succeeded");
  },
);

test("effort and the reply cap come from a flag, the model's entry or the settings, and revise keeps them", async () => {
  const models = [{ model: "local/scripted", effort: "medium" }];
  const shop = project({ settings: { effort: "low", max_output_tokens: 3000, models } });
  await shop.run([fix, finish]);
  expect(asked(shop.model.requests[0])).toEqual(["medium", 3000]);

  const options = { effort: "high", maxOutputTokens: 12_000, budget: { max_model_calls: 1 } };
  const first = await shop.run([read("src/total.js")], options);
  const second = await revise(first.run, { ...shop.place, yes: true, model: "local/other" });
  await revise(second.run, { ...shop.place, yes: true, effort: "low" });
  expect(shop.model.requests.map(asked)).toEqual([
    ["high", 12_000],
    ["high", 12_000],
    ["low", 12_000],
  ]);
});

test.each([
  ["--effort", "most", /low, medium or high \(got "most"\)/],
  ["--max-output-tokens", "0", /from 256 up \(got "0"\)/],
])("%s %s is refused", async (flag, value, words) => {
  const shop = project();
  const { code, err } = await shop.start("run", "Fix it", ...(await shop.flags([finish])), flag, value);
  expect([code, err]).toEqual([2, expect.stringMatching(words)]);
});

describe("with no model named", () => {
  async function refusal(json, variables = {}) {
    const { origin } = await jsonServer(() => ({ json }));
    const providers = { ollama: { base_url: origin }, local: { base_url: origin } };
    const { code, out, err } = await project({ settings: { providers }, variables }).start("run", "Fix it", "--json");
    expect([code, JSON.parse(out).error.code]).toEqual([2, "no_model"]);
    return err;
  }

  test("the usable ones are lines to paste", async () => {
    const err = await refusal({ models: [{ name: "qwen3:8b" }], data: [{ id: "my model" }] }, KEYS);
    expect(err.match(/(?<=^ {2}--model ).*(?= {2}#)/gm)).toEqual([
      "openai/gpt-6.1-sol",
      "ollama/qwen3:8b",
      "'local/my model'",
    ]);
    expect(err).not.toContain(KEYS.OPENAI_API_KEY);
  });

  test("and none usable, it says how to name one", async () => {
    expect(await refusal({})).toMatch(/No key is set.*--model ollama/s);
  });
});
