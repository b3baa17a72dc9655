import type { Message, Model, ToolSpec } from "../../domain/ports/model.ts";
import { withinAccepted } from "./accepted.ts";
import { listingOf } from "./catalogue.ts";
import { type Caller, orDescribed } from "./described.ts";
import type { Endpoint } from "./endpoint.ts";
import { faultOf, serverOf } from "./faults.ts";
import { askOllama } from "./ollama.ts";
import { Rambling } from "./rambling.ts";
import { sdkCaller } from "./sdk.ts";
import { servedWindow } from "./served.ts";

/** A longer delay overflows a timer, which then fires at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;

/** A model behind HTTP. Only a complete reply carries calls, so half of one can never be acted on. */
export function connect(endpoint: Endpoint, timeoutSeconds: number): Pick<Model, "window" | "reply"> {
  const { provider } = endpoint;
  const direct = tidied(
    withinAccepted(endpoint, provider === "ollama" ? askOllama.bind(null, endpoint) : sdkCaller(endpoint)),
  );
  const call = provider === "ollama" || provider === "local" ? orDescribed(endpoint, direct) : direct;
  return {
    window: async (signal) =>
      (await servedWindow(endpoint, signal)) ?? (await listingOf(`${provider}/${endpoint.name}`)).windowTokens,
    async reply(request, signal) {
      signal.throwIfAborted();
      const ended = new AbortController();
      const end = (): void => ended.abort();
      const timer = setTimeout(end, Math.min(timeoutSeconds * 1000, MAX_TIMER_MS));
      signal.addEventListener("abort", end);
      try {
        const [messages, tools] = [request.messages.map(acceptable), request.tools.map(withoutDialect)];
        return await call({ ...request, system: wellFormed(request.system), messages, tools }, ended.signal);
      } catch (error) {
        signal.throwIfAborted();
        if (!ended.signal.aborted) return faultOf(error, endpoint, Date.now());
        const cure = "If the model is only slow, raise model_timeout_seconds in your config.yaml.";
        return { fault: "transient", message: `${serverOf(endpoint)} sent no reply in ${timeoutSeconds} s. ${cure}` };
      } finally {
        clearTimeout(timer);
        signal.removeEventListener("abort", end);
      }
    },
  };
}

/**
 * Servers refuse a history that holds an empty message, a tool name that the model garbled, or half of a surrogate
 * pair left by a cut, and would then refuse every later request too.
 */
function acceptable(message: Message): Message {
  const toolName = (name: string): string => name.replace(/[^\w-]/g, "_").slice(0, 64) || "_";
  const text = wellFormed(message.text);
  const filled = text.trim() ? text : "(empty)";
  if (message.role === "user") return { ...message, text: filled };
  if (message.role === "tool") return { ...message, text: filled, name: toolName(message.name) };
  const calls = message.calls.map((call) => ({ ...call, name: toolName(call.name) }));
  return { ...message, text: calls.length > 0 ? text.trim() : filled, calls };
}

const wellFormed = (text: string): string => text.replace(/\p{Surrogate}/gu, "\uFFFD");

const withoutDialect = ({ parameters: { $schema: _, ...parameters }, ...tool }: ToolSpec): ToolSpec => ({
  ...tool,
  parameters,
});

/** Takes the reasoning out of a reply's text, and turns a reply that rambled into a value. */
function tidied(call: Caller): Caller {
  return async (query, signal) => {
    try {
      const reply = await call(query, signal);
      return "fault" in reply ? reply : { ...reply, text: visible(reply.text) };
    } catch (error) {
      if (!(error instanceof Rambling)) throw error;
      return { text: error.text, calls: [], cutOff: true, rambled: error.kind };
    }
  };
}

/** Where the server does not split reasoning off, it leads the text; some templates open the tag in the prompt. */
function visible(text: string): string {
  const tagged = /^\s*(?:<(think|thinking|reasoning)>.*?(?:<\/\1>|$)|\[THINK\].*?(?:\[\/THINK\]|$))/s;
  return text.replace(tagged.test(text) ? tagged : /^(?:(?!<think>).)*?<\/think>(?=\r?\n|$)/s, "").trim();
}
