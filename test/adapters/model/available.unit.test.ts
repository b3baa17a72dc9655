import { expect, test } from "vitest";
import { availableModels } from "../../../src/adapters/model/available.ts";
import { Settings } from "../../../src/domain/settings.ts";
import { jsonServer } from "../../support/model-server.ts";
import { KEY, NEVER } from "./wire-formats.ts";

test("keys that are set and servers that list a model count, and no key goes to a default address", async () => {
  const ollama = await jsonServer(() => ({ json: { models: [{ name: "nomic-embed-text" }, { name: "qwen3:8b" }] } }));
  const llama = await jsonServer(() => ({ json: { data: [{ id: "small.gguf" }, { id: "two\nlines" }] } }));
  const website = await jsonServer((_, response) => void response.end("<!doctype html>"));
  const settings = Settings.parse({
    providers: { ollama: { base_url: ollama.origin }, local: { key_variable: "MINE" } },
  });
  const env = { GOOGLE_API_KEY: KEY, OPENAI_API_KEY: " ", MINE: KEY };
  expect(await availableModels(settings, env, NEVER, [`${llama.origin}/v1`, `${website.origin}/v1`])).toEqual([
    { id: "google/gemini-3.8-flash", why: "GOOGLE_API_KEY is set" },
    { id: "ollama/qwen3:8b", why: `served at 127.0.0.1:${ollama.port}` },
    { id: "local/small.gguf", baseUrl: `${llama.origin}/v1`, why: `served at 127.0.0.1:${llama.port}` },
  ]);
  expect(llama.requests[0].headers.authorization).toBeUndefined();
});
