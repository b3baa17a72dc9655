import parseDuration from "parse-duration";
import { z } from "zod";
import { BelayError } from "../domain/error.ts";

const DURATION = /^((\d+|\d*\.\d+)[DHMS] ?)+$/;

/** A time of day means its next occurrence in local time, and a duration counts from now. */
export function deadlineOf(given: string, now: number): { at: number; words: string } {
  const words = given.trim().toUpperCase();
  const at = nextOnTheClock(words, now) ?? instantOf(words, now, 1);
  if (at > now) return { at, words };
  const next = "Give a time of day such as 07:30, a duration such as 8h or 1h30m, or a date such as 2030-01-31T07:30.";
  throw new BelayError("usage", "usage", `--until must be a valid time in the future (got "${given}").`, next);
}

export function sinceOf(given: string, now: number): number {
  const at = instantOf(given.trim().toUpperCase(), now, -1);
  if (!Number.isNaN(at)) return at;
  const next = "Give a duration such as 12h or 3d, or a date such as 2030-01-31.";
  throw new BelayError("usage", "usage", `--since must be a duration or a valid date (got "${given}").`, next);
}

function nextOnTheClock(words: string, now: number): number | undefined {
  const [, hours, minutes] = /^([01]?\d|2[0-3]):([0-5]\d)$/.exec(words) ?? [];
  if (hours === undefined) return undefined;
  const today = new Date(now);
  const on = (days: number): number =>
    new Date(today.getFullYear(), today.getMonth(), today.getDate() + days, Number(hours), Number(minutes)).getTime();
  return on(0) > now ? on(0) : on(1);
}

/** Reads a date, or a duration from now in the given direction. The result is NaN for anything else. */
function instantOf(words: string, now: number, direction: 1 | -1): number {
  // The library skips what it cannot read, and takes a bare number for milliseconds.
  if (DURATION.test(words)) return new Date(now + direction * (parseDuration(words) ?? Number.NaN)).getTime();
  // `Date.parse` rolls 31 February over into March, and reads a date without a time as UTC.
  const date = words.slice(0, 10);
  return z.iso.date().safeParse(date).success ? Date.parse(words === date ? `${date}T00:00` : words) : Number.NaN;
}
