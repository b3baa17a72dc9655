import { z } from "zod";
import type { Message, ModelFault, ModelReply, ModelRequest, ToolSpec } from "../../domain/ports/model.ts";
import { type ToolSupport, toolSupport } from "./capabilities.ts";
import type { Endpoint } from "./endpoint.ts";
import { faultOf, NO_TOOLS } from "./faults.ts";
import { HttpError } from "./http.ts";
import { signatureOf } from "./tool-signatures.ts";

/** `format` is a JSON Schema that the server must enforce on the reply. */
export type FormattedRequest = ModelRequest & { readonly format?: Record<string, unknown> };
export type Caller = (query: FormattedRequest, signal: AbortSignal) => Promise<ModelReply | ModelFault>;

const Call = z.object({
  thought: z.string().catch(""),
  name: z.string(),
  arguments: z.record(z.string(), z.unknown()),
});

/** A small model chooses better after a little thought. The server's grammar enforces the length. */
const THOUGHT = { type: "string", maxLength: 500 };
const INSTRUCTIONS =
  'Reply with one JSON object: {"thought":"one to three short sentences","name":"TOOL","arguments":{...}}\n' +
  "Think only in thought. An argument that holds code holds nothing else, with \\n and indentation between its lines.\n" +
  "The tools follow. An argument is a string unless its type is given, and ? marks an optional one.";
const NO_SCHEMAS = /response_format|json[_ ]schema|grammar|structured output|invalid format/i;

/** If the server does not enforce tool calls, describes the tools in the prompt and requests JSON for one call. */
export function withPromptedToolCalls(endpoint: Endpoint, call: Caller): Caller {
  let known: ToolSupport | undefined;
  return async (request, signal) => {
    if (request.tools.length === 0) return call(request, signal);
    let support = known ?? (await toolSupport(endpoint, signal));
    const format = request.callFormat ?? (support === "native" ? "native" : "schema");
    if (support !== "none" && format === "native") {
      try {
        const reply = await call(request, signal);
        // Cache the answer only after a reply, which proves that the server was up and had its model loaded.
        known ??= support;
        return reply;
      } catch (error) {
        if (!(error instanceof HttpError && NO_TOOLS.test(error.body))) throw error;
        support = "none";
      }
    }
    if (support === "none") known = support;
    const hasNativeFallback = support !== "none";
    try {
      const reply = await call(describeTools(request), signal);
      if ("fault" in reply) return reply;
      known ??= support;
      const read = parseJsonCall(reply);
      const isIgnored = hasNativeFallback && !read && (!reply.cutOff || reply.rambled === "prose");
      return { ...(read ?? reply), schema: isIgnored ? "ignored" : "sent" };
    } catch (error) {
      if (!hasNativeFallback || !refusesSchema(error, endpoint)) throw error;
      return { text: "", calls: [], cutOff: false, schema: "ignored" };
    }
  };
}

/** If a bad request has some other cause, the native request that follows will report it. */
function refusesSchema(error: unknown, endpoint: Endpoint): boolean {
  if (!(error instanceof HttpError)) return false;
  const isBadRequest = [400, 422].includes(error.status) && faultOf(error, endpoint, Date.now()).fault === "refused";
  return isBadRequest || NO_SCHEMAS.test(error.body);
}

function describeTools(request: ModelRequest): FormattedRequest {
  const { avoid } = request;
  const advice: Message[] = avoid ? [{ role: "user", text: avoid.advice }] : [];
  return {
    ...request,
    system: [request.system, "", INSTRUCTIONS, ...request.tools.map(signatureOf)].join("\n"),
    messages: mergeSameRole([...request.messages.map(asText), ...advice]),
    tools: [],
    format: { anyOf: request.tools.filter(({ name }) => !avoid?.tools.includes(name)).map(callSchema) },
  };
}

function callSchema({ name, parameters }: ToolSpec): object {
  const properties = { thought: THOUGHT, name: { enum: [name] }, arguments: parameters };
  return { type: "object", properties, required: Object.keys(properties), additionalProperties: false };
}

function asText(message: Message): Message {
  if (message.role === "user") return message;
  if (message.role === "tool") return { role: "user", text: `Result of ${message.name}:\n${message.text}` };
  const calls = message.calls.map(({ name, args }, at) =>
    JSON.stringify({ thought: at === 0 ? message.text : "", name, arguments: JSON.parse(args) }),
  );
  return { role: "assistant", text: calls.join("\n") || message.text, calls: [] };
}

/** Some chat templates, such as Gemma's, reject two consecutive messages with the same role. */
function mergeSameRole(messages: readonly Message[]): Message[] {
  const turns: Message[] = [];
  for (const message of messages) {
    const earlier = turns.at(-1)?.role === message.role ? turns.pop() : undefined;
    turns.push(earlier ? { ...message, text: `${earlier.text}\n\n${message.text}` } : message);
  }
  return turns;
}

/** Parses the reply's text as one JSON tool call, whose thought becomes the new text. */
function parseJsonCall(reply: ModelReply): ModelReply | undefined {
  try {
    const { thought, name, arguments: args } = Call.parse(JSON.parse(reply.text));
    return { ...reply, text: thought.trim(), calls: [{ name, args: JSON.stringify(args) }] };
  } catch {
    return undefined;
  }
}
