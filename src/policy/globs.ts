import { expand } from "brace-expansion";
import { matcher, tidyGlob } from "./paths.ts";

/** A name that no glob spells out, so only a wildcard matches it. */
const ANY = "\u0001";
const MAX_ALTERNATIVES = 256;

/**
 * Whether `globs` match everything that `glob` can, tested on its most general examples. This only reports a bad plan
 * early: each real path is still checked when it is used.
 */
export function covers(globs: readonly string[], glob: string): boolean {
  const inside = matcher(globs);
  const examples = expand(tidyGlob(glob), { max: MAX_ALTERNATIVES }).flatMap((each) => [
    each.replaceAll("**/", "").replace(/(?<!\\)[*?]+/g, ANY),
    each.replaceAll("**", `${ANY}/${ANY}`).replace(/(?<!\\)[*?]/g, ANY),
  ]);
  return examples.every((example) => !example.startsWith("../") && inside(example.replace(/\\(.)/g, "$1")));
}

/** Approximates the intersection of two lists of globs. The result may allow less than both do, but never more. */
export function intersectGlobs(a: readonly string[], b: readonly string[]): string[] {
  return [...new Set([...a.filter((glob) => covers(b, glob)), ...b.filter((glob) => covers(a, glob))])];
}
