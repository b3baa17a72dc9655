import type { Observation } from "../../domain/verdict.ts";
import { elisionIn } from "./find-placeholder.ts";
import type { RuleInput } from "./patch.ts";

/** This is the only rule that reads plain text, so it covers every file, whatever its language or folder. */
export function elidedCode({ changed }: Pick<RuleInput, "changed">): Observation[] {
  return changed.flatMap(({ path, before, after }) => {
    const found = before === undefined || after === undefined ? undefined : elisionIn(before, after);
    if (!found) return [];
    return {
      rule: "elided-code",
      failure: "simplification",
      severity: "review",
      path,
      line: found.line,
      message: `The placeholder \`${found.text}\` stands where code was removed.`,
      why: "The comment says that the code is still there, but it is gone. Put it back, or drop the comment if it is meant to go.",
    };
  });
}
