import { z } from "zod";
import { Text } from "./task.ts";

/** Commands run through a shell on this machine, in the repository's root. */
export const ReleaseTarget = z.strictObject({
  execute: Text.describe("Deploys BELAY_COMMIT, under BELAY_IDEMPOTENCY_KEY"),
  status: Text.describe("Exits 0 if that deployment stands, 1 if it does not, and otherwise if it cannot tell"),
  rollback: Text.optional().describe("Takes that deployment back"),
  timeout_seconds: z.number().positive().max(86_400).default(600),
  approval_ttl_seconds: z.number().positive().max(31_536_000).default(3600),
  approvers: z.array(Text).min(1).optional().describe("The user names that may approve; by default anyone"),
  profile: Text.optional().describe("The one of the project's check_profiles that a release must pass"),
  artifact: Text.optional().describe("A file that the project's build makes; by default the commit's tree"),
});
export type ReleaseTarget = z.infer<typeof ReleaseTarget>;

export const CheckResult = z.object({ command: z.string(), passed: z.boolean(), tests: z.number() });
export type CheckResult = z.infer<typeof CheckResult>;

/** What would be deployed: a file by its SHA-256, or the commit's tree by git's hash. */
export const ReleaseArtifact = z.object({ name: z.string(), hash: z.string() });
export type ReleaseArtifact = z.infer<typeof ReleaseArtifact>;

/** Whether the target reports that a deployment exists. */
export const DeploymentStatus = z.enum(["present", "absent", "unknown"]);
export type DeploymentStatus = z.infer<typeof DeploymentStatus>;

/** A release's part of a `Run`. */
export const ReleaseSummary = z.object({
  commit: z.string(),
  target: z.string(),
  stage: z.enum(["preparing", "proposed", "approved", "attempted", "deployed", "rolled_back"]),
  checks: z.array(CheckResult),
  artifact: ReleaseArtifact.nullable(),
  key: z.string().nullable().describe("The idempotency key"),
  notes: z.string().nullable(),
});
export type ReleaseSummary = z.infer<typeof ReleaseSummary>;
