const UNIT_MS: Readonly<Record<string, number>> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const SPAN = /(\d+(?:\.\d+)?) ?(ms|[smhd])(?:(?:econd|ec|inute|in|our|ay)s?)?(?![a-z])/g;
const DAILY_QUOTA_WAIT_MS = 3_600_000;

/** Returns how long the server asks the client to wait before retrying, if it says. */
export function retryDelayMs(headers: ReadonlyMap<string, string>, body: string, nowMs: number): number | undefined {
  const until = (text: string | undefined): number | undefined => (text ? untilMs(text, nowMs) : undefined);
  const exact = headers.get("retry-after-ms");
  // Google suggests a delay of seconds even when the daily quota is used up.
  const daily = /"quotaId":\s*"\w*PerDay/.test(body) ? DAILY_QUOTA_WAIT_MS : undefined;
  const stated = [
    /"(?:retryDelay|resets_in_seconds|resets_at)":\s*"?([\d.]+s?)/, // Google; OpenAI's usage limits
    /(?:try again|retry) (?:in|after) ((?:[\d.]+ ?[a-z]+ ?)+)/i, // "Please try again in 1m26.4s"
    /regain access on (.{10,40}? UTC)/, // Anthropic: "You will regain access on 2026-03-01 at 00:00 UTC"
  ].map((wording) => until(wording.exec(body)?.[1]?.replace(" at ", " ")));
  // Each limit has its own pair of headers, such as x-ratelimit-reset-tokens and x-ratelimit-remaining-tokens.
  const spent = [...headers]
    .filter(([name]) => /ratelimit.*reset/.test(name) && headers.get(name.replace("reset", "remaining")) === "0")
    .flatMap(([, value]) => until(value) ?? []);
  const waits = [until(exact && `${exact}ms`), until(headers.get("retry-after")), daily, ...stated];
  const wait = waits.find((one) => one !== undefined) ?? spent.sort((a, b) => b - a)[0];
  return wait === undefined ? undefined : Math.max(0, Math.ceil(wait));
}

/** Reads seconds, a Unix time in seconds or milliseconds, a span such as `6m0s`, or a date. */
function untilMs(text: string, nowMs: number): number | undefined {
  if (/^\d+(?:\.\d+)?$/.test(text)) {
    const number = Number(text);
    return number < 1e9 ? number * 1000 : (number < 1e12 ? number * 1000 : number) - nowMs;
  }
  if (/\d:\d\d/.test(text)) return Number.isNaN(Date.parse(text)) ? undefined : Date.parse(text) - nowMs;
  const parts = [...text.matchAll(SPAN)].map(([, amount, unit = ""]) => Number(amount) * (UNIT_MS[unit] ?? 0));
  return parts.length > 0 ? parts.reduce((sum, part) => sum + part) : undefined;
}
