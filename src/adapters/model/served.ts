import { z } from "zod";
import { type Endpoint, isCloudModel } from "./endpoint.ts";
import { ask } from "./http.ts";

const PATIENCE_MS = 3000;

/** Ollama serves what it is asked for, and the memory for a model's full window may be far more than a laptop has. */
const OLLAMA_WINDOW_TOKENS = 32_768;

const Size = z.number().int().positive().optional().catch(undefined);
const Served = z.object({ n_ctx: Size }).optional().catch(undefined);

/** Only what is served counts: `n_ctx_train` and LM Studio's `max_context_length` say what the weights could do. */
const Card = z.object({
  id: z.unknown().optional(),
  default_generation_settings: Served, // llama.cpp
  meta: Served, // llama.cpp
  loaded_context_length: Size, // LM Studio
  max_model_len: Size, // vLLM, SGLang
  context_length: Size, // OpenRouter, Together
  context_window: Size, // Groq
  max_input_tokens: Size, // Anthropic
  inputTokenLimit: Size, // Google
});
const Listing = z.object({ data: z.array(Card) });
const OllamaCard = z.object({ parameters: z.string().default(""), model_info: z.record(z.string(), z.unknown()) });
const Props = z.object({
  chat_template_caps: z.object({ supports_tools: z.boolean(), supports_tool_calls: z.boolean() }).partial(),
});

/** With `unenforced`, the server shows the model its tools, but neither forces nor parses a call. */
export type ToolSupport = "native" | "unenforced" | "none";

/** A server that does not tell, or not quickly, gives undefined. */
export async function servedWindow(endpoint: Endpoint, signal: AbortSignal): Promise<number | undefined> {
  const { provider, name, address } = endpoint;
  if (provider === "ollama") {
    return ollamaWindow(await inquire(endpoint, `${address}/api/show`, signal, { model: name }), name);
  }
  const card = `${address}/models/${encodeURIComponent(name)}`;
  const places = {
    anthropic: [card],
    google: [card],
    openai: [`${address}/models`],
    local: [`${address}/models`, propsOf(endpoint), `${rootOf(endpoint)}/api/v0/models`],
  }[provider];
  return smallest(await Promise.all(places.map(async (url) => windowIn(await inquire(endpoint, url, signal), name))));
}

/** llama.cpp answers 200 even if the model's template has no place for tools or for calls, so its `/props` must tell. */
export async function toolSupport(endpoint: Endpoint, signal: AbortSignal): Promise<ToolSupport> {
  if (endpoint.provider !== "local") return "native";
  const template = Props.safeParse(await inquire(endpoint, propsOf(endpoint), signal)).data?.chat_template_caps;
  if (template?.supports_tools === false) return "none";
  return template?.supports_tool_calls === false ? "unenforced" : "native";
}

const rootOf = ({ address }: Endpoint): string => address.replace(/\/v1$/, "");
const propsOf = (endpoint: Endpoint): string => `${rootOf(endpoint)}/props?model=${encodeURIComponent(endpoint.name)}`;

/** The JSON at an address, or undefined if the server fails or is slow. */
export async function inquire(endpoint: Endpoint, url: string, signal: AbortSignal, json?: object): Promise<unknown> {
  const impatient = new AbortController();
  const timer = setTimeout(() => impatient.abort(), PATIENCE_MS);
  const answer = await ask(endpoint, url, AbortSignal.any([signal, impatient.signal]), json).catch(() => undefined);
  clearTimeout(timer);
  signal.throwIfAborted();
  return answer;
}

function windowIn(answer: unknown, name: string): number | undefined {
  const listed = Listing.safeParse(answer).data?.data;
  // A server with one model answers to any name.
  const card = listed ? listed.find(({ id }) => id === name || listed.length === 1) : Card.safeParse(answer).data;
  if (!card) return undefined;
  const { id: _, default_generation_settings: slot, meta, ...sizes } = card;
  return smallest([slot?.n_ctx, meta?.n_ctx, ...Object.values(sizes)]);
}

function ollamaWindow(answer: unknown, name: string): number | undefined {
  const card = OllamaCard.safeParse(answer).data;
  if (!card) return undefined;
  const trained = Size.parse(card.model_info[`${card.model_info["general.architecture"]}.context_length`]);
  const chosen = Size.parse(Number(/^num_ctx\s+(\d+)/m.exec(card.parameters)?.[1]));
  return isCloudModel(name) ? trained : smallest([trained, chosen ?? OLLAMA_WINDOW_TOKENS]);
}

function smallest(sizes: readonly (number | undefined)[]): number | undefined {
  return sizes.filter((size) => size !== undefined).sort((a, b) => a - b)[0];
}
