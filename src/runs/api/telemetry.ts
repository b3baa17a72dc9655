import type { Attributes, Span } from "@opentelemetry/api";
import type { Event } from "../../domain/events.ts";
import type { Journal } from "../../kernel/journal.ts";

/** An OpenTelemetry SDK registers itself under this key. Without an SDK, the API is not loaded. */
const REGISTRY = Symbol.for("opentelemetry.js.api.1");
const PROVIDERS: Readonly<Record<string, string>> = { google: "gcp.gemini" };

/** Emits a span for the run and a child for each effect, by the GenAI conventions. No span holds prompts or code. */
export async function traceSpans<State>(journal: Journal<State>): Promise<() => void> {
  if (!(REGISTRY in globalThis)) return () => {};
  const { context, trace, SpanKind, SpanStatusCode } = await import("@opentelemetry/api");
  const tracer = trace.getTracer("belay");
  const [model] = journal.run.started.grant.models;
  const root = tracer.startSpan("invoke_agent belay", {
    attributes: {
      ...(model ? operation("invoke_agent", model.id) : { "gen_ai.operation.name": "invoke_agent" }),
      "gen_ai.agent.name": "belay",
      "gen_ai.conversation.id": journal.id,
    },
  });
  const inRoot = trace.setSpan(context.active(), root);
  const spans = new Map<number, Span>();
  const fail = (span: Span, type: string): void =>
    void span.setAttribute("error.type", type).setStatus({ code: SpanStatusCode.ERROR });

  journal.listeners.push((event) => {
    if (event.type === "intent") {
      const [name, attributes] = spanFor(event);
      const kind = event.request.effect === "model" ? SpanKind.CLIENT : SpanKind.INTERNAL;
      spans.set(
        event.seq,
        tracer.startSpan(name, { kind, attributes: { ...attributes, "belay.step": event.step } }, inRoot),
      );
    }
    if (event.type === "ended" && event.status !== "succeeded") fail(root, event.reason?.code ?? event.status);
    const span = event.type === "outcome" ? spans.get(event.of) : undefined;
    if (!span || event.type !== "outcome") return;
    const { output } = event.response;
    if ("tokens" in output) {
      span.setAttributes({
        "gen_ai.usage.input_tokens": output.tokens.input,
        "gen_ai.usage.output_tokens": output.tokens.output,
      });
    }
    if ("fault" in output) fail(span, output.fault);
    if ("status" in output && output.status !== "ok") fail(span, output.status);
    span.end();
    spans.delete(event.of);
  });

  return () => {
    for (const span of spans.values()) {
      fail(span, "interrupted");
      span.end();
    }
    root.setAttribute("belay.status", journal.summary().status).end();
  };
}

function operation(name: string, id: string): Attributes {
  const [provider = "", ...rest] = id.split("/");
  return {
    "gen_ai.operation.name": name,
    "gen_ai.provider.name": PROVIDERS[provider] ?? provider,
    "gen_ai.request.model": rest.join("/"),
  };
}

function spanFor({ request: { effect, input } }: Event<"intent">): [string, Attributes] {
  if (effect === "model" || effect === "gateway") {
    const attributes = operation("chat", input.model);
    return [
      `chat ${attributes["gen_ai.request.model"]}`,
      { ...attributes, "gen_ai.request.max_tokens": input.maxOutputTokens },
    ];
  }
  if (effect !== "tool" && effect !== "agent_tool") return [effect, {}];
  const attributes = {
    "gen_ai.operation.name": "execute_tool",
    "gen_ai.tool.name": input.tool,
    "gen_ai.tool.call.id": input.id,
  };
  return [`execute_tool ${input.tool}`, attributes];
}
