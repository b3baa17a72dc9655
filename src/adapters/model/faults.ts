import type { ModelFault } from "../../domain/ports/model.ts";
import type { Endpoint } from "./endpoint.ts";
import { HttpError } from "./http.ts";
import { waitMs } from "./resets.ts";

const MAX_BODY_LETTERS = 8000;
const MAX_QUOTED_LETTERS = 300;

const OVERFLOW = [
  /context[_ ]length[_ ]exceeded|maximum (?:context|prompt|model) length/, // OpenAI, vLLM, OpenRouter, Mistral, xAI
  /prompt is too long|exceed context limit/, // Anthropic: "prompt is too long: 213462 tokens > 200000 maximum"
  /input token count.{0,30} exceeds/, // Google
  /exceeds? (?:the )?(?:\w+ ){0,2}context|context size has been exceeded/, // llama.cpp, Ollama, OpenAI's Responses
  /(?:greater|longer) than the.{0,10} context length|context (?:the )?overflows/, // LM Studio, SGLang
  /reduce the length of the messages|'max_(?:completion_)?tokens' is too large/, // Groq, vLLM
];

/** Ollama, llama.cpp, vLLM and OpenRouter, in that order. */
export const NO_TOOLS = /not support tools|--jinja|--enable-auto-tool-choice|support tool use/;

interface FaultRule {
  readonly when: (status: number, said: string) => boolean;
  readonly fault: ModelFault["fault"];
  readonly tell: (endpoint: Endpoint) => [what: string, cure?: string];
}

/** The first that fits decides. Statuses alone mislead: a spent account is a 429 at OpenAI and a 400 at Anthropic. */
const RULES: readonly FaultRule[] = [
  {
    when: (status) => status < 400,
    fault: "refused",
    tell: () => ["answered with a redirect or a web page", "Give the address of its API with --base-url."],
  },
  {
    when: (status, said) => status === 402 || /insufficient_quota|credit balance is too low|\blimit: 0\b/.test(said),
    fault: "refused",
    tell: () => ["has no credit or quota for this key", "Add some in the provider's console, or name another model."],
  },
  {
    // "Request too large for gpt-4o ... on tokens per min (TPM): Limit 30000, Requested 41000": no wait cures that.
    when: (_, said) => /request too large for .* per min/.test(said),
    fault: "refused",
    tell: () => ["allows fewer tokens a minute than one request needs", "Set --context-tokens below that limit."],
  },
  {
    when: (status, said) => status === 429 || /usage[ _]limit|rate_limit_e/.test(said),
    fault: "rate_limit",
    tell: () => ["is limiting requests"],
  },
  {
    when: (status, said) => status === 413 || OVERFLOW.some((wording) => wording.test(said)),
    fault: "overflow",
    tell: () => ["found the prompt too long", "Give the model's true window with --context-tokens."],
  },
  {
    when: (status, said) =>
      status === 401 || status === 403 || /api_key_invalid|api key (?:not valid|expired)/.test(said),
    fault: "refused",
    tell: ({ provider, key }) =>
      key
        ? [`refused the key in ${key.variable}`, "Check that it is current and may use this model."]
        : ["wants a key", `Name its variable in providers.${provider}.key_variable in your config.yaml.`],
  },
  {
    when: (_, said) => NO_TOOLS.test(said),
    fault: "refused",
    tell: () => [
      "cannot call tools with this model",
      "Turn tool calling on in the server, or name a model that has it.",
    ],
  },
  {
    when: (_, said) => /requires more system memory/.test(said),
    fault: "refused",
    tell: () => ["lacks the memory for this model", "Lower --context-tokens, or name a smaller model."],
  },
  {
    when: (status, said) =>
      status === 404 || (status === 400 && /model_not_found|invalid model|valid model/.test(said)),
    fault: "refused",
    tell: ({ provider, name }) => [
      `does not serve "${name}"`,
      provider === "ollama" ? `Run \`ollama pull ${name}\`.` : "Check the model's name and the server's address.",
    ],
  },
  {
    // Groq's tool_use_failed is a 400 for a call that the model garbled; the next sample may be sound.
    when: (status, said) => status === 408 || status === 409 || status >= 500 || said.includes("tool_use_failed"),
    fault: "transient",
    tell: () => ["failed"],
  },
];

const OTHERWISE: Omit<FaultRule, "when"> = {
  fault: "refused",
  tell: () => ["refused the request", "Check that the model can call tools, or name another."],
};

/** Sorts whatever a request threw by who must act. */
export function faultOf(error: unknown, endpoint: Endpoint, nowMs: number): ModelFault {
  if (!(error instanceof HttpError)) return connectionFault(error, endpoint);
  const body = error.body.slice(0, MAX_BODY_LETTERS);
  const { fault, tell } = RULES.find(({ when }) => when(error.status, body.toLowerCase())) ?? OTHERWISE;
  const [what, cure] = tell(endpoint);
  const quote = [`HTTP ${error.status}`, oneLine(withoutKey(wordsIn(error.body), endpoint))].filter(Boolean).join(": ");
  const message = `${serverOf(endpoint)} ${what} (${quote}).${cure ? ` ${cure}` : ""}`;
  const retryAfterMs = fault === "rate_limit" || fault === "transient" ? waitMs(error.headers, body, nowMs) : undefined;
  return { fault, message, ...(retryAfterMs !== undefined && { retryAfterMs }) };
}

export const serverOf = ({ address }: Endpoint): string => `The model server at ${address}`;

function connectionFault(error: unknown, endpoint: Endpoint): ModelFault {
  let root = error as NodeJS.ErrnoException;
  for (let depth = 0; depth < 5 && root.cause instanceof Error; depth++) root = root.cause;
  // A parser's own message quotes the reply at length, and helps nobody.
  const isUnreadable = /^(?:Syntax|Zod|AI_)/.test(root.name);
  const why = isUnreadable ? "not in the form of its API" : oneLine(withoutKey(root.code ?? root.message, endpoint));
  if (
    /^(?:ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(?:HOST|NET)UNREACH|ETIMEDOUT|UND_ERR_CONNECT_TIMEOUT|bad port)$/.test(why)
  ) {
    const cures = { ollama: "Start it with `ollama serve`", local: "Start the server" };
    const cure = cures[endpoint.provider as keyof typeof cures] ?? "Check the network";
    return {
      fault: "unreachable",
      message: `Nothing answers at ${endpoint.address} (${why}). ${cure}, or correct the address.`,
    };
  }
  if (/^ERR_(?:SSL|TLS)|CERT|^UNABLE_TO_VERIFY/.test(why)) {
    const cure = "Check http:// against https://; a private authority's certificate goes in NODE_EXTRA_CA_CERTS.";
    return { fault: "refused", message: `${serverOf(endpoint)} has no trusted TLS (${why}). ${cure}` };
  }
  return { fault: "transient", message: `${serverOf(endpoint)} sent a broken reply (${why}).` };
}

/** The sentence in an error's body, wherever this kind of server keeps it. */
function wordsIn(body: string): string {
  try {
    const [json] = [JSON.parse(body)].flat();
    const words = json.error?.message ?? json.error ?? json.message ?? json.detail;
    return typeof words === "string" ? words : body;
  } catch {
    return body.replace(/<[^<>]*>/g, " ");
  }
}

/** Servers echo a wrong key, whole or with its middle starred out. */
export function withoutKey(text: string, { key }: Endpoint): string {
  return (key ? text.replaceAll(key.value, "[redacted]") : text).replace(/[\w-]{0,20}\*{4,}[\w-]*/g, "[redacted]");
}

function oneLine(text: string): string {
  const line = text.replace(/[\s\p{Cc}]+/gu, " ").trim();
  return line.length > MAX_QUOTED_LETTERS ? `${line.slice(0, MAX_QUOTED_LETTERS)}…` : line.replace(/\.$/, "");
}
