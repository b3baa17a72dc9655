import type { Policy } from "../../domain/policy.ts";
import type { Verdict } from "../../domain/verdict.ts";
import type { Project } from "../../project/project.ts";
import { chooseModel, type ModelOptions, resolveModel } from "../../runs/api/models.ts";
import { checkChange, type Reviewer } from "../../verify/api/check-change.ts";
import type { CheckOptions } from "../../verify/api/options.ts";

export interface VerifyOptions extends CheckOptions, ModelOptions {
  /** Also have a model review the change. It can add findings, and never take one away. */
  review?: boolean;
}

/** Verifies any change. The rules come from the options, the task and the base, never from the change itself. */
export function verify(options: VerifyOptions = {}): Promise<Verdict> {
  const openReviewer = (policy: Policy, project: Project): Reviewer => {
    const model = chooseModel(options, policy, project.settings);
    // A missing key is reported now, and not after the checks have run.
    resolveModel(model, project.settings, options);
    return async (verdict, request) =>
      (await import("../../change/api/review-verdict.ts")).review(verdict, request, model, project, options);
  };
  return checkChange(options, options.review ? openReviewer : undefined);
}
