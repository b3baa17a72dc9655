import { z } from "zod";
import type { Message, ModelReply, RawCall } from "../../domain/ports/model.ts";
import type { Endpoint } from "./endpoint.ts";
import { fetchJsonLines } from "./http.ts";
import type { FormattedRequest } from "./prompted-tool-calls.ts";
import { RunawayReplyDetector } from "./runaway-reply.ts";

const Call = z.object({ function: z.object({ name: z.string(), arguments: z.unknown().optional() }) });
const Chunk = z.object({
  message: z.object({
    content: z.string().default(""),
    thinking: z.string().default(""),
    tool_calls: z.array(Call).nullish(),
  }),
  done: z.boolean(),
  done_reason: z.string().optional(),
  prompt_eval_count: z.number().optional(),
  eval_count: z.number().default(0),
});

/** Uses Ollama's native API, since its OpenAI-compatible one cannot set the context window. */
export async function askOllama(
  endpoint: Endpoint,
  request: FormattedRequest,
  signal: AbortSignal,
): Promise<ModelReply> {
  const lines = fetchJsonLines(endpoint, `${endpoint.address}/api/chat`, signal, {
    model: endpoint.name,
    stream: true,
    // By default Ollama silently drops the start of a long prompt. With these, newer versions return an error.
    truncate: false,
    shift: false,
    options: { num_ctx: request.windowTokens, num_predict: request.maxOutputTokens },
    format: request.format,
    think: request.effort,
    tools: request.tools.map((tool) => ({ type: "function", function: tool })),
    messages: [{ role: "system", content: request.system }, ...request.messages.map(toOllama)],
  });
  const detector = new RunawayReplyDetector(request.tools.length > 0 || request.format !== undefined);
  const calls: RawCall[] = [];
  let text = "";
  for await (const line of lines) {
    const { message, done, done_reason, prompt_eval_count: input, eval_count: output } = Chunk.parse(line);
    text += message.content;
    for (const { function: called } of message.tool_calls ?? []) {
      calls.push({ name: called.name, args: JSON.stringify(called.arguments ?? {}) });
    }
    if (done) {
      const tokens = input ? { tokens: { input, output, cachedInput: 0, cacheWrite: 0 } } : {};
      return { text, calls, cutOff: done_reason === "length", ...tokens };
    }
    detector.add("reasoning", message.thinking);
    detector.add("text", message.content);
  }
  // When its runner dies in mid-reply, Ollama sends what it has with `done: false`.
  throw new Error("the stream ended early");
}

function toOllama(message: Message): object {
  const { role, text: content } = message;
  if (role === "user") return { role, content };
  if (role === "tool") return { role, content, tool_name: message.name, tool_call_id: message.id };
  const calls = message.calls.map(({ id, name, args }) => ({ id, function: { name, arguments: JSON.parse(args) } }));
  return { role, content, ...(calls.length > 0 && { tool_calls: calls }) };
}
