import { z } from "zod";
import type { Message, ModelFault, ModelReply, ModelRequest, ToolSpec } from "../../domain/ports/model.ts";
import type { Endpoint } from "./endpoint.ts";
import { faultOf, NO_TOOLS } from "./faults.ts";
import { HttpError } from "./http.ts";
import { type ToolSupport, toolSupport } from "./served.ts";
import { signatureOf } from "./signatures.ts";

/** `format` is a JSON Schema to which the server is to hold the reply. */
export type FormattedRequest = ModelRequest & { readonly format?: Record<string, unknown> };
export type Caller = (query: FormattedRequest, signal: AbortSignal) => Promise<ModelReply | ModelFault>;

const Call = z.object({
  thought: z.string().catch(""),
  name: z.string(),
  arguments: z.record(z.string(), z.unknown()),
});

/** A small model chooses better after a few sentences of thought. The grammar ends the string at this length. */
const THOUGHT = { type: "string", maxLength: 500 };
const HOW =
  'Reply with one JSON object: {"thought":"one to three short sentences","name":"TOOL","arguments":{...}}\n' +
  "The tools follow. An argument is a string unless its type is given, and ? marks an optional one.";
const NO_SCHEMAS = /response_format|json[_ ]schema|grammar|structured output|invalid format/i;

/**
 * Where the server does not enforce tool calls, the tools are described in the prompt, and the server holds each
 * reply to the JSON Schema of one call.
 */
export function orDescribed(endpoint: Endpoint, call: Caller): Caller {
  let known: ToolSupport | undefined;
  return async (request, signal) => {
    if (request.tools.length === 0) return call(request, signal);
    let support = known ?? (await toolSupport(endpoint, signal));
    const format = request.callFormat ?? (support === "native" ? "native" : "schema");
    if (support !== "none" && format === "native") {
      try {
        const reply = await call(request, signal);
        // Only now is it known that the server was up, and had its model loaded, when it was asked about tools.
        known ??= support;
        return reply;
      } catch (error) {
        if (!(error instanceof HttpError && NO_TOOLS.test(error.body))) throw error;
        support = "none";
      }
    }
    if (support === "none") known = support;
    const canGoBack = support !== "none";
    try {
      const reply = await call(described(request), signal);
      if ("fault" in reply) return reply;
      known ??= support;
      const read = withCall(reply);
      const isIgnored = canGoBack && !read && (!reply.cutOff || reply.rambled === "prose");
      return { ...(read ?? reply), schema: isIgnored ? "ignored" : "sent" };
    } catch (error) {
      if (!canGoBack || !refusesSchema(error, endpoint)) throw error;
      return { text: "", calls: [], cutOff: false, schema: "ignored" };
    }
  };
}

/** If a bad request has another cause, the native request that follows shows it. */
function refusesSchema(error: unknown, endpoint: Endpoint): boolean {
  if (!(error instanceof HttpError)) return false;
  const isBadRequest = [400, 422].includes(error.status) && faultOf(error, endpoint, Date.now()).fault === "refused";
  return isBadRequest || NO_SCHEMAS.test(error.body);
}

function described(request: ModelRequest): FormattedRequest {
  return {
    ...request,
    system: [request.system, "", HOW, ...request.tools.map(signatureOf)].join("\n"),
    messages: inTurns(request.messages.map(asText)),
    tools: [],
    format: { anyOf: request.tools.map(callSchema) },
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

/** Some chat templates, Gemma's for one, refuse two messages in a row from one side. */
function inTurns(messages: readonly Message[]): Message[] {
  const turns: Message[] = [];
  for (const message of messages) {
    const earlier = turns.at(-1)?.role === message.role ? turns.pop() : undefined;
    turns.push(earlier ? { ...message, text: `${earlier.text}\n\n${message.text}` } : message);
  }
  return turns;
}

/** The reply with its thought as the text, if it is one whole call. */
function withCall(reply: ModelReply): ModelReply | undefined {
  try {
    const { thought, name, arguments: args } = Call.parse(JSON.parse(reply.text));
    return { ...reply, text: thought.trim(), calls: [{ name, args: JSON.stringify(args) }] };
  } catch {
    return undefined;
  }
}
