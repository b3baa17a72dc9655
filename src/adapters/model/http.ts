import { Agent, fetch, type Response } from "undici";
import type { Endpoint } from "./endpoint.ts";

/** The server answered, and said no. */
export class HttpError extends Error {
  readonly status: number;
  readonly headers: ReadonlyMap<string, string>;
  readonly body: string;

  constructor(status: number, headers: Iterable<[string, string]>, body: string) {
    super(`HTTP ${status}`);
    this.status = status;
    this.headers = new Map(headers);
    this.body = body;
  }
}

interface HttpCall {
  readonly headers: Record<string, string>;
  /** Makes it a POST. */
  readonly body?: string;
  readonly signal?: AbortSignal | null;
}

const MAX_REPLY_BYTES = 32 * 2 ** 20;

/** Node's own fetch gives up after 300 s without a byte, which a model on a CPU needs for one long prompt. */
const patient = new Agent({ headersTimeout: 0, bodyTimeout: 0, maxResponseSize: MAX_REPLY_BYTES });

/** Redirects are not followed, since they would carry the key along. */
export function open(url: string, { headers, body, signal }: HttpCall): Promise<Response> {
  const method = body === undefined ? "GET" : "POST";
  return fetch(url, { method, headers, body, signal, redirect: "manual", dispatcher: patient });
}

/** The JSON text of a good answer. A web page or a redirect is a refusal. */
export async function wholeBody(response: Response): Promise<string> {
  const text = await response.text();
  if (!response.ok || text.trimStart().startsWith("<")) throw new HttpError(response.status, response.headers, text);
  const error = JSON.parse(text)?.error;
  if (error) throw httpErrorIn(error, response.headers);
  return text;
}

/** Servers that have already sent their 200 put the error, and its status, in the body. */
export function httpErrorIn(error: unknown, headers: Iterable<[string, string]> = []): HttpError {
  const status = Number((error as { code?: unknown } | null)?.code);
  return new HttpError(status >= 400 ? status : 502, headers, JSON.stringify({ error }));
}

/** A request as the AI SDK hands it to `fetch`. */
export function callOf(init: RequestInit | undefined): HttpCall {
  return { headers: Object.fromEntries(new Headers(init?.headers)), body: String(init?.body), signal: init?.signal };
}

/** For the requests that do not go through the AI SDK. */
export async function ask(endpoint: Endpoint, url: string, signal: AbortSignal, json?: object): Promise<unknown> {
  return JSON.parse(await wholeBody(await open(url, jsonCall(endpoint, signal, json))));
}

/** Each line of a newline-delimited JSON answer, or the one document of any other. Leaving early closes the connection. */
export async function* askLines(
  endpoint: Endpoint,
  url: string,
  signal: AbortSignal,
  json: object,
): AsyncGenerator<unknown> {
  const response = await open(url, jsonCall(endpoint, signal, json));
  if (!response.ok || !response.body || !response.headers.get("content-type")?.includes("ndjson")) {
    return yield JSON.parse(await wholeBody(response));
  }
  let rest = "";
  for await (const text of response.body.pipeThrough(new TextDecoderStream())) {
    const lines = (rest + text).split("\n");
    rest = lines.pop() ?? "";
    yield* lines.flatMap(parseLine);
  }
  yield* parseLine(rest);
}

function parseLine(line: string): unknown[] {
  if (line.trim() === "") return [];
  const value = JSON.parse(line);
  if (value?.error) throw httpErrorIn(value.error);
  return [value];
}

function jsonCall(endpoint: Endpoint, signal: AbortSignal, json: object | undefined): HttpCall {
  const headers = { "content-type": "application/json", ...keyHeaders(endpoint) };
  return { headers, body: json && JSON.stringify(json), signal };
}

function keyHeaders({ provider, key }: Endpoint): Record<string, string> {
  if (!key) return {};
  if (provider === "anthropic") return { "x-api-key": key.value, "anthropic-version": "2023-06-01" };
  return provider === "google" ? { "x-goog-api-key": key.value } : { authorization: `Bearer ${key.value}` };
}
