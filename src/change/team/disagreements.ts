import type { Claim, Disagreement, Report } from "../../domain/role-report.ts";

/** Letter case, spacing, quotes and a last full stop or question mark make no difference. */
function normalise(text: string): string {
  return text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/["'`]/g, "")
    .replace(/\s+/g, " ")
    .trim()
    .replace(/[.?! ]+$/, "");
}

export function disagreementsIn(reports: ReadonlyMap<string, Report>): Disagreement[] {
  const sides = [...reports].flatMap(([step, { claims = [] }]) => claims.map((claim) => ({ ...claim, step })));
  return [...new Set(sides.map(({ question }) => normalise(question)))].flatMap((question) => {
    const claims = sides.filter((side) => normalise(side.question) === question);
    const isOne = (key: "answer" | "step"): boolean => new Set(claims.map((side) => normalise(side[key]))).size === 1;
    if (isOne("answer") || isOne("step")) return [];
    const [first = [], ...rest] = claims.map(({ step }) => reports.get(step)?.assumptions ?? []);
    return {
      question,
      claims,
      shared_assumptions: first.filter((one) => rest.every((others) => others.map(normalise).includes(normalise(one)))),
      conflicts: [...new Set(claims.flatMap(({ evidence }) => evidence.map(({ ref }) => ref)))],
    };
  });
}

/** Whether lines that the claim quotes from the repository state its answer, as a whole word or number. */
export function isQuoted({ answer, evidence }: Claim, taskRef: string): boolean {
  const escaped = normalise(answer).replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
  const whole = new RegExp(`(?<![\\p{L}\\p{N}_]|\\d\\.)${escaped}(?![\\p{L}\\p{N}_]|\\.\\d)`, "u");
  return evidence.some(({ ref, quote }) => !ref.startsWith(`${taskRef}@`) && whole.test(normalise(quote)));
}

/** Settles a disagreement if all claims that hold give one answer. Otherwise a person decides, never a model. */
export function ruling(claims: Disagreement["claims"], by: string): Disagreement["settled"] {
  const [winner, ...others] = claims.filter(({ holds }) => holds);
  return winner && others.every(({ answer }) => normalise(answer) === normalise(winner.answer))
    ? { answer: winner.answer, by }
    : undefined;
}
