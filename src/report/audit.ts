import type { Audit } from "../domain/audit.ts";
import type { Answers } from "../domain/role-report.ts";
import { affectsVerdict } from "../domain/verdict.ts";
import { type Block, type Line, list } from "../text/document/blocks.ts";
import { HEADLINE, placeOf } from "../verify/output/verdict-parts.ts";
import { QUESTIONS } from "./labels.ts";

export function auditBlocks({ standing, verdict, answers, unanswered, auditor }: Audit): Block[] {
  const remarks = Object.entries(QUESTIONS).flatMap(([key, question]) =>
    (answers?.[key as keyof Answers] ?? []).flatMap(({ text, evidence: { ref, quote } }): Line[] => [
      { text: `${question}: ${text}`, style: key === "decisions" ? undefined : "yellow" },
      { text: `↳ ${ref}: ${quote}`, style: "dim" },
    ]),
  );
  const findings = verdict.findings.filter(affectsVerdict);
  const by = auditor
    ? `, with ${auditor.scripted ? "a scripted model" : auditor.model} (run ${auditor.run.slice(0, 8)})`
    : "";
  return list(`Audit${by}: ${standing}`, [
    {
      text: `Run again: ${HEADLINE[verdict.verdict]}. ${verdict.summary}`,
      style: verdict.verdict === "verified" ? "green" : "red",
    },
    ...findings.map((each) => ({ text: `${placeOf(each) ?? each.rule}: ${each.message}` })),
    ...remarks,
    ...(remarks.length === 0
      ? [{ text: unanswered ?? "The model found nothing unmet, different or decided, which proves nothing." }]
      : []),
  ]);
}
