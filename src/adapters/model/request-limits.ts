import type { Endpoint } from "./endpoint.ts";
import { faultOf } from "./faults.ts";
import { HttpError } from "./http.ts";
import type { Caller, FormattedRequest } from "./prompted-tool-calls.ts";

/** These older models allow shorter replies than Belay's default. Anthropic's SDK has its own table. */
const OUTPUT_LIMITS: readonly (readonly [id: RegExp, tokens: number])[] = [
  [/^openai\/(?:gpt-3\.5|gpt-4(?:-|$)|gpt-4o-2024-05-13)/, 4096],
  [/^openai\/(?:(?:chat)?gpt-4o|gpt-5[\d.]*-chat)/, 16_384],
  [/^google\/gemini-(?:1\.5|2\.0)/, 8192],
];
const MIN_STATED_LIMIT = 1024;
const ABOUT_OUTPUT = /max_?(?:completion_?|output_?)?tokens/i;
const NO_EFFORT = /effort|thinking[_ ]?(?:level|budget|config)|support thinking|think value/i;

/** Fits the output limit and the effort to what the model accepts, learning unknown limits from its errors. */
export function withRequestLimits(endpoint: Endpoint, call: Caller): Caller {
  let limit = OUTPUT_LIMITS.find(([id]) => id.test(`${endpoint.provider}/${endpoint.name}`))?.[1] ?? Infinity;
  let takesEffort = true;
  // One request lowers the cap at most once and drops the effort at most once, so the retries are bounded.
  const attempt = async (query: FormattedRequest, signal: AbortSignal, mayLower: boolean): ReturnType<Caller> => {
    const maxOutputTokens = Math.min(query.maxOutputTokens, limit);
    const effort = takesEffort ? query.effort : undefined;
    try {
      return await call({ ...query, maxOutputTokens, effort }, signal);
    } catch (error) {
      if (!(error instanceof HttpError) || error.status === 429) throw error;
      // A context overflow error also mentions the output limit, but needs a shorter prompt instead.
      const isRefused = faultOf(error, endpoint, Date.now()).fault === "refused";
      const stated = mayLower && isRefused ? limitIn(error.body, maxOutputTokens) : undefined;
      if (stated) limit = stated;
      else if (effort && NO_EFFORT.test(error.body)) takesEffort = false;
      else throw error;
      return attempt(query, signal, mayLower && !stated);
    }
  };
  return (query, signal) => attempt(query, signal, true);
}

/** Reads the limit from an error like "max_tokens is too large: 32000. This model supports at most 16384". */
function limitIn(body: string, asked: number): number | undefined {
  if (!ABOUT_OUTPUT.test(body)) return undefined;
  const numbers = [...body.matchAll(/(?<![\w.-])(\d+)(?![\w-])( \(exclusive\))?/g)];
  const limits = numbers.map(([, digits, exclusive]) => Number(digits) - (exclusive ? 1 : 0));
  return limits.filter((limit) => limit >= MIN_STATED_LIMIT && limit < asked).sort((a, b) => b - a)[0];
}
