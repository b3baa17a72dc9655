import { expect, test } from "vitest";
import { jsonServer } from "../../support/model-server.ts";
import { modelAt, NEVER } from "./wire-formats.ts";

const list = (...data) => ({ object: "list", data });
const ollama = (trained, parameters = undefined) => ({
  "/api/show": { parameters, model_info: { "general.architecture": "qwen3", "qwen3.context_length": trained } },
});

test.each([
  [
    "llama.cpp serves less than the weights could take",
    "local",
    {
      "/v1/models": list({ id: "file.gguf", meta: { n_ctx_train: 131_072 } }),
      "/props?model=m": { default_generation_settings: { n_ctx: 4096 } },
    },
    4096,
  ],
  ["vLLM", "local", { "/v1/models": list({ id: "n", max_model_len: 99 }, { id: "m", max_model_len: 16_384 }) }, 16_384],
  [
    "LM Studio",
    "local",
    { "/api/v0/models": list({ id: "m", max_context_length: 131_072, loaded_context_length: 8192 }) },
    8192,
  ],
  ["LM Studio before loading", "local", { "/api/v0/models": list({ id: "m", max_context_length: 9 }) }, undefined],
  ["a server that tells nothing", "local", {}, undefined],
  ["a server that tells nonsense", "local", { "/v1/models": list({ id: "m", max_model_len: -1 }) }, undefined],
  ["Ollama, a small model", "ollama", ollama(8192), 8192],
  ["Ollama, a window too large for a laptop", "ollama", ollama(262_144), 32_768],
  ["Ollama, the Modelfile's choice", "ollama", ollama(262_144, "top_k   20\nnum_ctx    65536"), 65_536],
  ["Anthropic", "anthropic", { "/v1/models/m": { id: "m", max_input_tokens: 200_000 } }, 200_000],
  ["Google", "google", { "/v1beta/models/m": { name: "models/m", inputTokenLimit: 1_048_576 } }, 1_048_576],
  ["OpenAI", "openai", { "/v1/models": list({ id: "m", owned_by: "system" }) }, undefined],
])("the window: %s", async (_, provider, pages, expected) => {
  const { origin } = await jsonServer(({ path }) => ({ status: pages[path] ? 200 : 404, json: pages[path] ?? {} }));
  expect(await modelAt(provider, origin).window(NEVER)).toBe(expected);
});

test("a silent server does not hold the run up", async () => {
  const { origin } = await jsonServer(() => undefined);
  expect(await modelAt("local", origin).window(NEVER)).toBeUndefined();
});
