import type { Policy } from "../domain/policy.ts";
import type { Tree } from "../domain/ports/workspace.ts";
import type { Criterion, Kind } from "../domain/task.ts";

/** The base and the terms of judgement. None of it comes from the change that is judged. */
export interface VerifyConfig {
  readonly base: Tree;
  /** The base's, with `checks` already replaced by the task's if it has any. */
  readonly policy: Policy;
  readonly kind?: Kind;
  /** Globs of what may change, within what the policy allows. */
  readonly scope: readonly string[];
  readonly fixes: readonly string[];
  readonly criteria: readonly Criterion[];
  /** The task's own words. */
  readonly description: string;
  /** Hidden tests, laid over the candidate. */
  readonly holdout?: Tree;
  /** Globs of the packages that the task or a person allowed to be added. */
  readonly dependencies?: readonly string[];
  /** The commit that the base stands on. With it, checks that call `git` see the history up to there. */
  readonly commit?: string;
}

/** Such a task must show a test that turns from red to green. */
export const claimsBehaviour = (kind: Kind | undefined): boolean => kind === "bug" || kind === "feature";

export interface Waiver {
  /** A finding's id, or a rule's name. */
  readonly finding: string;
  readonly by: string;
  readonly reason: string;
}

export interface VerifyRequest extends VerifyConfig {
  readonly candidate: Tree;
  /** Also undo each hunk in turn, and report those that no test notices. */
  readonly deep?: boolean;
  /** Try the quick checks, or the tests that were red, first, and stop there if they fail. */
  readonly quickFirst?: boolean;
  /** Test files that a model wrote from the task, by path. Each is known to fail on the base. */
  readonly exam?: ReadonlyMap<string, Uint8Array>;
  readonly waivers?: readonly Waiver[];
}

/** Why the checks cannot say anything about the code. */
export interface EnvironmentFault {
  readonly works: false;
  readonly message: string;
  readonly output: string;
  readonly cure: string;
}

/** What the checks do on the base. */
export type Baseline =
  | EnvironmentFault
  | {
      readonly works: true;
      /** The checks that fail. */
      readonly red: readonly string[];
      readonly failingTests: readonly string[];
      /** A cut of what the red checks printed. */
      readonly output: string;
      /** The new files that running the checks leaves behind. */
      readonly generated?: readonly string[];
      /** For a person: each file that a red check mentions and that Belay kept out of the copy, with what to do. */
      readonly withheld?: readonly string[];
      /** How long one command may take in this project: the policy's figure, or one derived from the base's time. */
      readonly timeoutMs: number;
    };
