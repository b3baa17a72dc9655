import { openModel } from "../../../src/adapters/model/model.ts";
import { Settings } from "../../../src/domain/settings.ts";
import { jsonServer } from "../../support/model-server.ts";

export const KEY = "test-key-4f9a1c7e2b";
export const NEVER = new AbortController().signal;

const parameters = { type: "object", properties: { path: { type: "string" } }, required: ["path"] };
export const REQUEST = {
  system: "Fix the bug.",
  messages: [{ role: "user", text: "Tax is wrong." }],
  tools: [{ name: "read_file", description: "Reads a file.", parameters: { $schema: "draft", ...parameters } }],
  windowTokens: 8192,
  maxOutputTokens: 500,
  turn: 0,
};

/** A request that follows a reply with two calls. */
export const afterCalls = (memo = undefined) => ({
  ...REQUEST,
  messages: [
    ...REQUEST.messages,
    {
      role: "assistant",
      text: "",
      calls: ["a", "b"].map((id) => ({ id, name: "read_file", args: `{"path":"${id}.js"}` })),
      memo,
    },
    ...["a", "b"].map((id) => ({ role: "tool", id, name: "read_file", text: `text of ${id}` })),
  ],
});

export function modelAt(provider, baseUrl, settings = {}) {
  const providers = { [provider]: { key_variable: "TEST_KEY" } };
  const choice = { id: `${provider}/m`, baseUrl, env: { TEST_KEY: KEY }, cwd: "." };
  return openModel({ ...choice, settings: Settings.parse({ providers, ...settings }) });
}

/** The provider's model, before a server that gives `answer` at the provider's own path and 404 elsewhere. */
export async function standIn(provider, answer, settings = {}) {
  const posts = [];
  const { origin } = await jsonServer((request, response) => {
    if (request.path !== WIRES[provider].path) return { status: 404, json: {} };
    posts.push(request);
    return typeof answer === "function" ? answer(request, response) : answer;
  });
  const model = modelAt(provider, origin, settings);
  return { posts, ask: (request = REQUEST, signal = NEVER) => model.reply(request, signal) };
}

/**
 * Each API's reply with some reasoning, the text "Looking." and one call, for a prompt of 100 tokens, 60 of them
 * cached, and 30 tokens of output, 10 of them reasoning.
 */
export const WIRES = {
  local: {
    path: "/v1/chat/completions",
    keyHeader: ["authorization", `Bearer ${KEY}`],
    reply: (cutOff = false) => ({
      id: "chatcmpl-1",
      object: "chat.completion",
      choices: [
        {
          index: 0,
          finish_reason: cutOff ? "length" : "tool_calls",
          message: {
            role: "assistant",
            reasoning_content: "Hmm.",
            content: "Looking.",
            tool_calls: [{ id: "1", type: "function", function: { name: "read_file", arguments: '{"path":"a.js"}' } }],
          },
        },
      ],
      usage: {
        prompt_tokens: 100,
        prompt_tokens_details: { cached_tokens: 60 },
        completion_tokens: 30,
        completion_tokens_details: { reasoning_tokens: 10 },
      },
    }),
  },
  openai: {
    path: "/v1/responses",
    keyHeader: ["authorization", `Bearer ${KEY}`],
    reply: (cutOff = false) => ({
      id: "resp_1",
      object: "response",
      created_at: 1,
      model: "m",
      error: null,
      incomplete_details: cutOff ? { reason: "max_output_tokens" } : null,
      output: [
        { type: "reasoning", id: "rs_1", summary: [], encrypted_content: "SIGNED" },
        {
          type: "message",
          id: "msg_1",
          role: "assistant",
          content: [{ type: "output_text", text: "Looking.", annotations: [] }],
        },
        { type: "function_call", id: "fc_1", call_id: "call_1", name: "read_file", arguments: '{"path":"a.js"}' },
      ],
      usage: {
        input_tokens: 100,
        input_tokens_details: { cached_tokens: 60 },
        output_tokens: 30,
        output_tokens_details: { reasoning_tokens: 10 },
      },
    }),
  },
  anthropic: {
    path: "/v1/messages",
    keyHeader: ["x-api-key", KEY],
    reply: (cutOff = false) => ({
      id: "msg_1",
      type: "message",
      role: "assistant",
      content: [
        { type: "thinking", thinking: "Hmm.", signature: "SIGNED" },
        { type: "text", text: "Looking." },
        { type: "tool_use", id: "toolu_1", name: "read_file", input: { path: "a.js" } },
      ],
      stop_reason: cutOff ? "max_tokens" : "tool_use",
      usage: { input_tokens: 15, cache_read_input_tokens: 60, cache_creation_input_tokens: 25, output_tokens: 30 },
    }),
  },
  google: {
    path: "/v1beta/models/m:generateContent",
    keyHeader: ["x-goog-api-key", KEY],
    reply: (cutOff = false) => ({
      candidates: [
        {
          finishReason: cutOff ? "MAX_TOKENS" : "STOP",
          content: {
            role: "model",
            parts: [
              { text: "Hmm.", thought: true },
              { text: "Looking." },
              { functionCall: { name: "read_file", args: { path: "a.js" } }, thoughtSignature: "SIGNED" },
            ],
          },
        },
      ],
      usageMetadata: {
        promptTokenCount: 100,
        cachedContentTokenCount: 60,
        candidatesTokenCount: 20,
        thoughtsTokenCount: 10,
      },
    }),
  },
  ollama: {
    path: "/api/chat",
    keyHeader: ["authorization", `Bearer ${KEY}`],
    reply: (cutOff = false) => ({
      model: "m",
      message: {
        role: "assistant",
        thinking: "Hmm.",
        content: "Looking.",
        tool_calls: [{ id: "call_1", function: { index: 0, name: "read_file", arguments: { path: "a.js" } } }],
      },
      done: true,
      done_reason: cutOff ? "length" : "stop",
      prompt_eval_count: 100,
      eval_count: 30,
    }),
  },
};

/** A chat completion that is only text. */
export const said = (content, finish_reason = "stop") => ({
  json: { choices: [{ index: 0, finish_reason, message: { role: "assistant", content } }] },
});
