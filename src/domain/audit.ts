import { z } from "zod";
import { Answers } from "./role-report.ts";
import { Verdict } from "./verdict.ts";

/** `doubtful` means that a person should read the audit before trusting the run. */
export const AuditStanding = z.enum(["clean", "doubtful"]);
export type AuditStanding = z.infer<typeof AuditStanding>;

export const Audit = z.object({
  run: z.string(),
  standing: AuditStanding,
  verdict: Verdict.describe("From running every experiment again, with no cached result"),
  answers: Answers.nullable(),
  unanswered: z.string().nullable().describe("Why there are no answers"),
  auditor: z
    .object({ run: z.string(), model: z.string(), scripted: z.boolean() })
    .nullable()
    .describe("The model's part is a run of its own, which `trace` shows"),
});
export type Audit = z.infer<typeof Audit>;

/** The auditor can only lower the standing: by objecting, or by giving no answers when it was asked. */
export function standingOf({ verdict, answers, auditor }: Omit<Audit, "standing">): AuditStanding {
  const objects = answers ? answers.unmet.length + answers.differences.length > 0 : auditor !== null;
  return verdict.verdict === "verified" && !objects ? "clean" : "doubtful";
}
