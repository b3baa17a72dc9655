import { calcPrice } from "@pydantic/genai-prices";
import { expect, test } from "vitest";
import { listingOf } from "../../../src/adapters/model/catalogue.ts";
import { spendOf } from "../../../src/agent/model-effect.ts";

test.each([
  "anthropic/claude-sonnet-5-5",
  "anthropic/claude-haiku-5-5",
  "anthropic/claude-sonnet-4-5-20250929",
  "openai/gpt-6.1-sol",
  "google/gemini-3.8-flash",
])("%s costs what the library calculates, for short and long prompts", async (id) => {
  const [providerId, name] = id.split("/");
  const { price, windowTokens } = await listingOf(id);
  expect(windowTokens).toBeGreaterThanOrEqual(200_000);
  for (const input of [9000, 100_000, 100_001, 300_000]) {
    const usage = { input_tokens: input, cache_read_tokens: 5000, output_tokens: 700 };
    const { cost_usd } = spendOf({ input, cachedInput: 5000, output: 700 }, price);
    expect(cost_usd).toBeCloseTo(calcPrice(usage, name, { providerId }).total_price, 9);
  }
});

test.each(["openai/unheard-of", "google/gemini-3.8-flash-unheard-of", "local/gpt-6.1-sol", "ollama/gpt-oss-20b"])(
  "nothing is guessed for %s",
  async (id) => expect(await listingOf(id)).toEqual({}),
);
