import type { Observation } from "../../domain/verdict.ts";
import type { ChangedFile } from "../diff.ts";
import { firstSyntaxError } from "../syntax/parse.ts";

/** No test notices a broken file that none loads. The parser may lag behind its language, so a person decides. */
export function syntaxErrors(code: readonly ChangedFile[]): Observation[] {
  return code.flatMap(({ path, before, after }) => {
    const line = after === undefined ? undefined : firstSyntaxError(path, after);
    if (line === undefined || (before !== undefined && firstSyntaxError(path, before) !== undefined)) return [];
    return {
      rule: "syntax-error",
      failure: "false_done",
      severity: "review",
      path,
      line,
      message: `${path} does not parse.`,
      why: "If no check loads the file, nothing else would notice.",
    };
  });
}
