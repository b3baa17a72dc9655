import { posix } from "node:path";
import { Plan } from "../../domain/plan.ts";
import type { Answers, Claim, Evidence, Report } from "../../domain/report.ts";
import type { Product } from "../../domain/role.ts";
import { mayName } from "../../policy/authority.ts";
import { redact } from "../../policy/redact.ts";
import { isTestFile } from "../../verify/syntax/tests.ts";
import { admissionsIn, statedItems } from "../admissions.ts";
import { locate } from "../evidence.ts";
import type { Answer, ToolContext } from "./answer.ts";
import type { Args } from "./catalogue.ts";
import type { FinishArguments, Quotation } from "./products.ts";

type ReportDraft = Omit<Report, "text" | "evidence"> & { readonly evidence?: Evidence[] };

/** Collects the faults of a report while it is read. */
interface ReportContext extends ToolContext {
  readonly faults: string[];
  found(quotations?: readonly Quotation[]): Promise<Evidence[]>;
}

const READERS: {
  readonly [P in Product]: (handed: FinishArguments<P>, reading: ReportContext) => Promise<ReportDraft>;
} = {
  async change({ summary, assumptions, not_done: given }, { context: { secrets } }) {
    const listed = statedItems(given ?? []);
    const items = listed.length > 0 ? listed : admissionsIn(summary);
    const notDone = given === undefined && items.length === 0 ? undefined : items.map((item) => redact(item, secrets));
    return { summary: redact(summary, secrets), assumptions, not_done: notDone };
  },

  triage: async ({ kind, confidence, evidence }, { found }) => ({
    summary: `${kind}, with ${confidence} confidence`,
    triage: { kind, confident: confidence !== "low" },
    evidence: await found(evidence),
  }),

  async plan(handed, { context, faults }) {
    const checked = context.checkPlan(Plan.parse(handed));
    if ("violations" in checked) faults.push(...checked.violations);
    return { summary: handed.goal, plan: "plan" in checked ? checked.plan : undefined };
  },

  findings: async (handed, reading) => ({ ...handed, ...(await findingsIn(handed, reading)) }),

  async exam(handed, reading) {
    const { context, authority, faults } = reading;
    const base = await context.repository.list(context.grant.base.tree);
    const tests = handed.tests?.map(({ path: given, content }) => {
      const path = posix.normalize(given.trim());
      if (base.has(path)) faults.push(`${path} exists already; give a new file.`);
      else if (!isTestFile(path) || /^(\.\.)?\//.test(path))
        faults.push(`${path} is not named and placed like a test.`);
      else if (!authority.paths.writable(path) || !authority.planned(path))
        faults.push(`${path} is outside your step's paths.`);
      return { path, content: context.artifacts.put(Buffer.from(content)) };
    });
    return { ...handed, ...(await findingsIn(handed, reading)), tests };
  },

  async review({ summary, objections = [] }, { found }) {
    const vetoes = [];
    for (const { problem, change, ...quotation } of objections) {
      for (const evidence of await found([quotation]))
        vetoes.push({ problem, evidence, change: change && posix.normalize(change.trim()) });
    }
    return { summary, vetoes, evidence: vetoes.map(({ evidence }) => evidence) };
  },

  async audit({ unmet, differences, decisions }, { found }) {
    const backed = async (remarks: typeof unmet): Promise<Answers["unmet"]> => {
      const each = remarks.map(async ({ text, ...quotation }) =>
        (await found([quotation])).map((evidence) => ({ text, evidence })),
      );
      return (await Promise.all(each)).flat();
    };
    const answers = {
      unmet: await backed(unmet),
      differences: await backed(differences),
      decisions: await backed(decisions),
    };
    return { summary: "An audit", answers };
  },
};

/** A valid report is only a claim: the workflow checks it, and then gives this call its result. */
export function finish(handed: unknown, toolContext: ToolContext): Promise<Answer> {
  const read = READERS[toolContext.context.conversation(toolContext.step).brief.role.output_schema] as (
    handed: unknown,
    reading: ReportContext,
  ) => Promise<ReportDraft>;
  return reportOn(toolContext, "", (reading) => read(handed, reading));
}

export function requestReplan({ reason, evidence }: Args<"request_replan">, toolContext: ToolContext): Promise<Answer> {
  return reportOn(toolContext, "The planner is asked for a new plan.", async ({ found, faults }) => {
    const facts = await found(evidence);
    const refusal = faults.length === 0 && toolContext.context.beforeReplanning(facts);
    if (refusal) faults.push(refusal);
    return { summary: reason, evidence: facts };
  });
}

async function findingsIn(
  { claims = [], evidence }: FinishArguments<"exam">,
  reading: ReportContext,
): Promise<{ claims: Claim[]; evidence: Evidence[] }> {
  const { found, faults, authority } = reading;
  const checked = [];
  for (const claim of claims) {
    if (claim.test && !mayName(authority, claim.test)) faults.push(`\`${claim.test}\` is not an allowed command.`);
    checked.push({ ...claim, evidence: await found(claim.evidence) });
  }
  return { claims: checked, evidence: [...(await found(evidence)), ...checked.flatMap((claim) => claim.evidence)] };
}

async function reportOn(
  toolContext: ToolContext,
  note: string,
  read: (reading: ReportContext) => Promise<ReportDraft>,
): Promise<Answer> {
  const { context, copy, authority } = toolContext;
  const faults: string[] = [];
  const found = async (quotations: readonly Quotation[] = []): Promise<Evidence[]> => {
    if (quotations.length === 0) return [];
    const [tree, task] = [await copy.rebuild(), await context.artifacts.text(context.grant.task.body)];
    const sources = { repository: context.repository, tree, task, readable: authority.paths.readable };
    const results = await Promise.all(quotations.map((quotation) => locate(quotation, sources)));
    faults.push(...results.filter((result) => typeof result === "string"));
    return results
      .filter((result) => typeof result !== "string")
      .map(({ ref, quote }) => ({ ref, quote: redact(quote, context.secrets) }));
  };
  const draft = await read({ ...toolContext, faults, found });
  if (faults.length > 0) return { status: "invalid", note: `Mend this and call again. ${faults.join(" ")}` };
  const text = context.artifacts.put(Buffer.from(redact(textOf(draft), context.secrets)));
  return { status: "ok", note, report: { ...draft, evidence: draft.evidence ?? [], text } };
}

/** Of an exam, nothing that could give its tests away. */
function textOf({
  summary,
  tests = [],
  evidence = [],
  claims = [],
  vetoes,
  assumptions = [],
  open_questions: open = [],
  not_done: notDone = [],
}: ReportDraft): string {
  const quoted = ({ ref, quote }: Evidence): string => `${ref}: ${quote}`;
  return [
    ...(tests.length > 0
      ? []
      : [summary, ...assumptions.map((text) => `Assumed: ${text}`), ...open.map((text) => `Open: ${text}`)]),
    ...notDone.map((text) => `Not done: ${text}`),
    ...claims.map(({ question, answer }) => `${question} ${answer}`),
    ...(vetoes?.map(({ problem, evidence: where }) => `- ${problem}\n  ${quoted(where)}`) ?? evidence.map(quoted)),
  ].join("\n");
}
