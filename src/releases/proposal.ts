import type { Question } from "../domain/events.ts";
import { fingerprint } from "../domain/hash.ts";
import type { ReleaseArtifact } from "../domain/release.ts";
import { notesOf } from "./notes.ts";
import type { ReleaseState } from "./state.ts";

export function releaseArtifactOf({ qualified }: ReleaseState): ReleaseArtifact | null {
  return qualified?.artifact ? { name: qualified.artifact.name, hash: qualified.artifact.hash } : null;
}

/** Returns the idempotency key, which all attempts of one proposal share and no other proposal has. */
export function keyOf(state: ReleaseState): string {
  const { commit, target } = state.grant;
  return fingerprint(["deploy", state.run, commit, target.name, releaseArtifactOf(state)]);
}

/** An approval covers exactly this subject, and one attempt. */
export function proposalOf(state: ReleaseState): Question {
  const { commit, target, profile } = state.grant;
  const subject = {
    action: "deploy",
    commit,
    target: target.name,
    settings: target.settings,
    artifact: releaseArtifactOf(state),
    profile,
    checks: state.qualified?.checks,
    notes: notesOf(state),
    key: keyOf(state),
    attempt: state.attempts + 1,
  };
  const ttlMs = target.approval_ttl_seconds * 1000;
  return { kind: "release", needs: "approval", subject, deciders: target.approvers, ttlMs };
}
