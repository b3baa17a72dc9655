import type { Question } from "../domain/events.ts";
import { fingerprint } from "../domain/hash.ts";
import type { Shipment } from "../domain/release.ts";
import { notesOf } from "./notes.ts";
import type { ReleaseState } from "./state.ts";

export function shipmentOf({ qualified }: ReleaseState): Shipment | null {
  return qualified?.artifact ? { name: qualified.artifact.name, hash: qualified.artifact.hash } : null;
}

/** The same for every attempt of one proposal, and for no other. */
export function keyOf(state: ReleaseState): string {
  const { commit, target } = state.grant;
  return fingerprint(["deploy", state.run, commit, target.name, shipmentOf(state)]);
}

/** An approval holds for exactly this, and for one attempt. */
export function proposalOf(state: ReleaseState): Question {
  const { commit, target, profile } = state.grant;
  const subject = {
    action: "deploy",
    commit,
    target: target.name,
    settings: target.settings,
    artifact: shipmentOf(state),
    profile,
    checks: state.qualified?.checks,
    notes: notesOf(state),
    key: keyOf(state),
    attempt: state.attempts + 1,
  };
  const ttlMs = target.approval_ttl_seconds * 1000;
  return { kind: "release", needs: "approval", subject, deciders: target.approvers, ttlMs };
}
