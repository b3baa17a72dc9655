import type { Provider } from "../../domain/settings.ts";

/** The agent wrote it, so nothing in it is taken on trust. */
export type RequestBody = Record<string, unknown>;

/** One way to ask a model. The gateway forwards these and nothing else. */
interface Api {
  /** Of the request's path. */
  readonly pattern: RegExp;
  readonly providers: readonly Provider[];
  /** From the provider's address on. */
  path(model: string, asked: string): string;
  /** The request, for this model alone. */
  pinned(body: RequestBody, model: string): RequestBody;
  askedOutput(body: RequestBody): unknown;
  limited(body: RequestBody, maxOutputTokens: number, provider: Provider): RequestBody;
}

const object = (value: unknown): RequestBody =>
  typeof value === "object" && value !== null ? (value as RequestBody) : {};

export const APIS: readonly Api[] = [
  {
    pattern: /^(\/v1)?\/chat\/completions$/,
    providers: ["openai", "local", "ollama"],
    path: () => "/chat/completions",
    // A stream tells its usage only when asked.
    pinned: ({ n: _choices, ...body }, model) => ({
      ...body,
      model,
      ...(body.stream === true && { stream_options: { ...object(body.stream_options), include_usage: true } }),
    }),
    askedOutput: (body) => body.max_completion_tokens ?? body.max_tokens,
    limited: ({ max_tokens: _old, max_completion_tokens: _new, ...body }, most, provider) => ({
      ...body,
      [provider === "openai" ? "max_completion_tokens" : "max_tokens"]: most,
    }),
  },
  {
    pattern: /^(\/v1)?\/responses$/,
    providers: ["openai", "local", "ollama"],
    path: () => "/responses",
    // The usage of a reply made in the background would never pass here.
    pinned: ({ background: _background, ...body }, model) => ({ ...body, model }),
    askedOutput: (body) => body.max_output_tokens,
    limited: (body, most) => ({ ...body, max_output_tokens: most }),
  },
  {
    pattern: /^(\/v1)?\/messages$/,
    providers: ["anthropic", "local", "ollama"],
    path: () => "/messages",
    pinned: (body, model) => ({ ...body, model }),
    askedOutput: (body) => body.max_tokens,
    limited: (body, most) => ({ ...body, max_tokens: most }),
  },
  {
    pattern: /^(\/v1\w*)?\/models\/[^/]+:(generateContent|streamGenerateContent)$/,
    providers: ["google"],
    path: (model, asked) => `/models/${encodeURIComponent(model)}:${asked.split(":").at(-1)}`,
    pinned: ({ model: _model, ...body }) => body,
    askedOutput: (body) => object(body.generationConfig).maxOutputTokens,
    limited: (body, most) => ({
      ...body,
      generationConfig: { ...object(body.generationConfig), maxOutputTokens: most },
    }),
  },
];

/** The types of tool that the agent runs itself, at OpenAI and Anthropic. */
const OWN_TOOL = /^(function|custom|namespace|local_shell|apply_patch|tool_search.*|(bash|text_editor|memory)_\d+)$/;

/** A search, a fetch or an MCP server that the provider runs would be a way to the network, and is billed apart. */
export function withoutHostedTools({
  mcp_servers: _mcp,
  web_search_options: _search,
  ...body
}: RequestBody): RequestBody {
  if (!Array.isArray(body.tools)) return body;
  const tools = body.tools.map(object).flatMap((tool) => {
    const declared = tool.functionDeclarations ?? tool.function_declarations;
    if (declared) return { functionDeclarations: declared };
    return (tool.type ? OWN_TOOL.test(String(tool.type)) : "input_schema" in tool) ? tool : [];
  });
  return tools.length > 0 ? { ...body, tools } : { ...body, tools: undefined, tool_choice: undefined };
}
