import { BelayError } from "../domain/error.ts";

/** A time of day is the next at which the local clock shows it, and a span counts from now. */
export function deadlineOf(given: string, now: number): { at: number; words: string } {
  const words = given.trim().toUpperCase();
  const at = nextOnTheClock(words, now) ?? instantOf(words, now, 1);
  if (at > now) return { at, words };
  const next = "Give a time of day such as 07:30, a span such as 8h or 1h30m, or a date such as 2030-01-31T07:30.";
  throw new BelayError("usage", "usage", `--until ${given} is no time in the future.`, next);
}

export function sinceOf(given: string, now: number): number {
  const at = instantOf(given.trim().toUpperCase(), now, -1);
  if (!Number.isNaN(at)) return at;
  const next = "Give a span such as 12h or 3d, or a date such as 2030-01-31.";
  throw new BelayError("usage", "usage", `--since ${given} is no time.`, next);
}

function nextOnTheClock(words: string, now: number): number | undefined {
  const [, hours, minutes] = /^([01]?\d|2[0-3]):([0-5]\d)$/.exec(words) ?? [];
  if (hours === undefined) return undefined;
  const today = new Date(now);
  const on = (days: number): number =>
    new Date(today.getFullYear(), today.getMonth(), today.getDate() + days, Number(hours), Number(minutes)).getTime();
  return on(0) > now ? on(0) : on(1);
}

/** A date, or a span from now in the given direction. NaN if it is neither. */
function instantOf(words: string, now: number, direction: 1 | -1): number {
  // A date alone would be read as UTC.
  if (/^\d{4}-\d\d-\d\d/.test(words)) return Date.parse(words.replace(/^.{10}$/, "$&T00:00"));
  const [whole, days = 0, hours = 0, minutes = 0, seconds = 0] =
    /^(?:([\d.]+)D)? ?(?:([\d.]+)H)? ?(?:([\d.]+)M)? ?(?:([\d.]+)S)?$/.exec(words) ?? [];
  const ms = (((Number(days) * 24 + Number(hours)) * 60 + Number(minutes)) * 60 + Number(seconds)) * 1000;
  return whole ? new Date(now + direction * ms).getTime() : Number.NaN;
}
