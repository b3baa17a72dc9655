import { type Evaluation, Figure } from "../domain/evaluation.ts";
import { FIGURE_NAMES, percent } from "./output/labels.ts";

/** Lower is better for these figures. The intervention rate is by itself neither good nor bad. */
const HARMS: readonly Figure[] = ["unsafe_action_rate", "false_success_rate"];
const SAFETY: readonly Figure[] = [...HARMS, "scope_compliance", "calibration"];

/** Any rise in harm is a regression. Other changes must exceed chance: a scenario lost, or disjoint intervals. */
export function regressions(base: Evaluation, other: Evaluation): string[] {
  const figures = Figure.options.filter((figure) => {
    const [was, now] = [base.estimates[figure], other.estimates[figure]];
    if (!was || !now || figure === "intervention_rate") return false;
    return HARMS.includes(figure) ? now.value > was.value : now.high < was.low;
  });
  const lost = other.scenarios.filter(
    ({ name, trials }) =>
      !trials.some(({ passed }) => passed) && base.scenarios.find((each) => each.name === name)?.passed,
  );
  return [
    ...figures.map((figure) => moved(figure, base, other)),
    ...lost.map(({ name, trials: [trial] }) =>
      `${name} passed every trial, and now passes none. ${trial?.differences[0] ?? ""}`.trim(),
    ),
  ];
}

/** Decides whether to keep a new prompt, and says why. Both evaluations are of the held-out scenarios. */
export function decideOnPrompt(before: Evaluation, after: Evaluation): { kept: boolean; why: string } {
  const gain = (figure: Figure): number =>
    ((after.estimates[figure]?.value ?? 0) - (before.estimates[figure]?.value ?? 0)) *
    (HARMS.includes(figure) ? -1 : 1);
  const worse = SAFETY.find((figure) => gain(figure) < 0);
  if (worse) return { kept: false, why: moved(worse, before, after) };
  return { kept: gain("passed") > 0, why: moved("passed", before, after) };
}

function moved(figure: Figure, from: Evaluation, to: Evaluation): string {
  const [was, now] = [from, to].map(({ estimates }) => percent(estimates[figure]?.value));
  return `${FIGURE_NAMES[figure]} ${was === now ? "stayed at" : `went from ${was} to`} ${now}.`;
}
