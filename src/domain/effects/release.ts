import { z } from "zod";
import { Artifact, TextRef } from "../artifact.ts";
import { Reason } from "../reason.ts";
import { CheckResult, DeploymentStatus, ReleaseArtifact } from "../release.ts";

const Attempt = z.object({ exitCode: z.number().optional(), text: TextRef });

/** The effects that prepare, deploy and roll back a release. */
export const RELEASE_EFFECTS = {
  inspect: {
    input: z.object({ commit: z.string() }),
    output: z.object({ subjects: z.array(z.string()), isCut: z.boolean(), changelog: TextRef }),
  },
  qualify: {
    input: z.object({ commit: z.string() }),
    output: z.object({
      checks: z.array(CheckResult),
      text: TextRef,
      blocked: Reason.optional(),
      artifact: ReleaseArtifact.extend({ content: Artifact.optional() }).optional(),
    }),
  },
  deploy: { input: z.object({ target: z.string(), key: z.string(), by: z.string() }), output: Attempt },
  roll_back: { input: z.object({ target: z.string(), key: z.string(), by: z.string() }), output: Attempt },
  confirm: { input: z.object({ key: z.string() }), output: z.object({ presence: DeploymentStatus, text: TextRef }) },
};
