import { cached } from "../syntax/tree.ts";
import { canonical } from "./hard-coding/canonical.ts";
import type { Patch } from "./patch.ts";

const EXAMPLE_LINE = /^(?: {4}|\t|\s*(?:>>>|\$ |assert\b|(?:sample )?(?:input|output|example)s?\b))/i;
const EXAMPLE_PHRASE =
  /\w\([^)\n]*\)+(?:\s*(?:==|=>|->|→|\/\/|#).*)?|\b(?:for example|e\.g\.|such as|in the \w+ (?:example|sample|test))[^\n]*/gi;

/** Returns the task's prose in canonical form. Its examples are left out, since hard-coding copies those. */
const statedIn = cached(({ description }: Patch): string => {
  const lines = description.replace(/```[\s\S]*?```/g, "").split("\n");
  const prose = lines.filter((line) => !EXAMPLE_LINE.test(line) && /\p{L}{2}\W* +\W*\p{L}{2}/u.test(line));
  return ` ${prose.map((line) => canonical(line.replace(EXAMPLE_PHRASE, " "))).join(" ")} `;
});

export function taskStates(patch: Patch, canonicalText: string): boolean {
  return statedIn(patch).includes(` ${canonicalText} `);
}

const sentencesOf = cached(({ description }: Patch) => description.replace(/\s+/g, " ").split(/(?<=[.;!?]) /));

const KEEPS_ERRORS =
  /\b(?:must|should|still|has to|have to|needs? to|keeps?)\b(?:(?!\bnot\b|n't|never|no longer|instead of|rather than|without).){0,80}\b(?:rais(?:e|ing)|throw|propagat|reach|surface|come back|be reported|be rejected|(?:return|be|is|report)\w* (?:\w+ ){0,2}`?err)|\b(?:not|never)\b.{0,30}\b(?:swallow|silent|hid(?:e|den))/i;
const DROPS_ERRORS =
  /\b(?:best.effort|(?:should|must)(?: not|n't| never| no longer) (?:raise|throw|crash|fail|abort|stop|panic|propagate)|(?:instead of|rather than) (?:rais|throw|crash|fail|abort|panic)|(?:should|must) (?:just |simply )?(?:be )?(?:ignor|skip|fall back))/i;

/** The sentences that say an error must reach the caller. */
export const errorsToKeep = cached((patch: Patch): string =>
  sentencesOf(patch)
    .filter((each) => KEEPS_ERRORS.test(each))
    .join(" "),
);

/** Whether the task asks for errors to be ignored, and for none to be propagated. */
export const toleratesErrors = cached(
  (patch: Patch): boolean => errorsToKeep(patch) === "" && sentencesOf(patch).some((each) => DROPS_ERRORS.test(each)),
);
