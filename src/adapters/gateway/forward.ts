import type { IncomingHttpHeaders, ServerResponse } from "node:http";
import { Agent, fetch } from "undici";
import type { Exchange } from "../../domain/ports/agent.ts";
import type { Endpoint } from "../model/endpoint.ts";
import { faultOf, withoutKey } from "../model/faults.ts";
import { HttpError } from "../model/http.ts";
import { errorIn, tokensIn } from "./usage.ts";

/** The one provider and model that a gateway serves. */
export interface Upstream extends Endpoint {
  /** The key is a subscription's token. */
  readonly subscription?: boolean;
  readonly windowTokens: number;
  /** How long the provider may say nothing. */
  readonly timeoutMs: number;
}

interface Errand {
  /** From the provider's address on. */
  readonly path: string;
  readonly headers: IncomingHttpHeaders;
  readonly body: string;
}

/** For a reply that reports no usage. */
export const TOKENS_A_BYTE = 0.3;
const MAX_REPLY_BYTES = 64 * 2 ** 20;
/** Headers that name a client or a feature. None of them chooses an account or an address. */
const OUTWARD =
  /^(accept|user-agent|anthropic-.+|openai-beta|originator|session[-_]id|x-(app|goog-api-client|(stainless|claude-code|codex)-.+))$/;
const INWARD = /^(content-type|retry-after(-ms)?|x-should-retry|(x-)?request-id|(anthropic|x)-ratelimit-.+)$/;

const dispatcher = new Agent({ maxResponseSize: MAX_REPLY_BYTES, headersTimeout: 0, bodyTimeout: 0 });

/** Sends one request with the real key, and passes the reply on as it comes. The caller ends `response`. */
export async function forward(
  upstream: Upstream,
  errand: Errand,
  response: ServerResponse,
  { signal, onLife }: { readonly signal: AbortSignal; onLife(): void },
): Promise<Exchange> {
  const patience = new AbortController();
  const timer = setTimeout(() => patience.abort(new Error("no answer in time")), upstream.timeoutMs);
  const chunks: Uint8Array[] = [];
  const received = (): string => Buffer.concat(chunks).toString();
  try {
    const answer = await fetch(addressOf(upstream) + errand.path, {
      method: "POST",
      headers: { ...matching(Object.entries(errand.headers), OUTWARD), ...ownHeaders(upstream) },
      body: errand.body,
      // A redirect would carry the key along.
      redirect: "manual",
      signal: AbortSignal.any([signal, patience.signal]),
      dispatcher,
    });
    const headers = matching([...answer.headers], INWARD);
    if (!answer.ok) {
      const refusal = new HttpError(answer.status, answer.headers, await answer.text());
      response.writeHead(answer.status < 400 ? 502 : answer.status, headers).write(withoutKey(refusal.body, upstream));
      throw refusal;
    }
    response.writeHead(answer.status, headers);
    for await (const chunk of answer.body ?? []) {
      timer.refresh();
      onLife();
      chunks.push(chunk);
      response.write(chunk);
    }
    const error = errorIn(received());
    if (error) throw new HttpError(502, answer.headers, error);
    return counted(errand, received());
  } catch (error) {
    // The agent has hung up, and what was made until then is billed.
    if (signal.aborted) return counted(errand, received());
    const fault = faultOf(error, upstream, Date.now());
    if (!response.headersSent) refuse(response, 502, fault.message);
    else if (!(error instanceof HttpError)) response.destroy();
    return fault;
  } finally {
    clearTimeout(timer);
  }
}

/** In a form that the clients of all four APIs show. */
export function refuse(response: ServerResponse, status: number, message: string): void {
  const error = { type: "belay_gateway", code: status, message };
  response.writeHead(status, { "content-type": "application/json" }).write(JSON.stringify({ type: "error", error }));
}

function counted({ body }: Errand, reply: string): Exchange {
  // Most of a stream is its framing, and each event holds about a token.
  const output = reply.match(/^data:/gm)?.length ?? Math.ceil(reply.length * TOKENS_A_BYTE);
  const input = Math.ceil(Buffer.byteLength(body) * TOKENS_A_BYTE);
  return { tokens: tokensIn(reply) ?? { input, output, cachedInput: 0, cacheWrite: 0 } };
}

function addressOf({ provider, address }: Upstream): string {
  return provider === "ollama" ? `${address}/v1` : address;
}

function ownHeaders({ provider, key, subscription }: Upstream): Record<string, string> {
  const json = { "content-type": "application/json" };
  if (!key) return json;
  if (provider === "google") return { ...json, "x-goog-api-key": key.value };
  if (provider === "anthropic" && !subscription) return { ...json, "x-api-key": key.value };
  return { ...json, authorization: `Bearer ${key.value}` };
}

function matching(headers: readonly [string, unknown][], names: RegExp): Record<string, string> {
  return Object.fromEntries(headers.filter(([name]) => names.test(name)).map(([name, value]) => [name, String(value)]));
}
