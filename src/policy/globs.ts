import { matcher, tidyGlob } from "./paths.ts";

/** A name that no glob spells out, so only a wildcard matches it. */
const ANY = "\u0001";
const MAX_ALTERNATIVES = 256;

/**
 * Whether `globs` match all that `glob` can, judged on its most general examples. This explains a plan's fault early;
 * the door still judges every real path.
 */
export function covers(globs: readonly string[], glob: string): boolean {
  const inside = matcher(globs);
  const examples = alternatives(tidyGlob(glob)).flatMap((each) => [
    each.replaceAll("**/", "").replace(/(?<!\\)[*?]+/g, ANY),
    each.replaceAll("**", `${ANY}/${ANY}`).replace(/(?<!\\)[*?]/g, ANY),
  ]);
  return examples.every((example) => !example.startsWith("../") && inside(example.replace(/\\(.)/g, "$1")));
}

/** The globs of each list that the other covers. It may be less than both allow, and is never more. */
export function common(a: readonly string[], b: readonly string[]): string[] {
  return [...new Set([...a.filter((glob) => covers(b, glob)), ...b.filter((glob) => covers(a, glob))])];
}

function alternatives(glob: string): string[] {
  let open = [glob];
  for (let round = 0; round < glob.length && open.length < MAX_ALTERNATIVES; round++) {
    open = open.flatMap((each) => {
      const [braces, choices] = /(?<!\\)\{([^{}]*,[^{}]*)\}/.exec(each) ?? [];
      return braces && choices ? choices.split(",").map((choice) => each.replace(braces, () => choice)) : each;
    });
  }
  return open;
}
