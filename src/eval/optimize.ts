import type { Evaluation, Optimization } from "../domain/evaluation.ts";
import { fingerprint } from "../domain/hash.ts";
import type { Scenario } from "../domain/scenario.ts";
import { decideOnPrompt } from "./compare.ts";

const MAX_FAILURES = 5;
const MAX_LINES = 15;

interface OptimizerLoop {
  readonly rounds: number;
  evaluate(scenarios: readonly Scenario[], prompt: string): Promise<Evaluation>;
  /** Proposes a new prompt. These two texts are all that the optimizer ever sees. */
  propose(prompt: string, failures: string): Promise<string | undefined>;
}

/** Holds out the scenarios tagged `held_out`, or else every third one in an order fixed by their names. */
export function split(scenarios: readonly Scenario[]): { training: Scenario[]; heldOut: Scenario[] } {
  const tagged = scenarios.filter(({ tags }) => tags.includes("held_out"));
  const shuffled = scenarios.toSorted((one, other) => fingerprint(one.name).localeCompare(fingerprint(other.name)));
  const heldOut = tagged.length > 0 ? tagged : shuffled.filter((_scenario, index) => index % 3 === 0);
  return { training: scenarios.filter((scenario) => !heldOut.includes(scenario)), heldOut };
}

/** Proposals come from training failures and are judged on held-out scenarios, which the optimizer never sees. */
export async function improve(
  { training, heldOut }: ReturnType<typeof split>,
  first: string,
  loop: OptimizerLoop,
): Promise<Pick<Optimization, "rounds" | "before" | "after"> & { prompt: string }> {
  const before = await loop.evaluate(heldOut, first);
  const [rounds, tried] = [[] as Optimization["rounds"][number][], new Set([first])];
  let [prompt, after, failures] = [first, before, undefined as string | undefined];
  while (rounds.length < loop.rounds) {
    failures ??= failuresIn(await loop.evaluate(training, prompt), training);
    if (!failures) break;
    const proposal = (await loop.propose(prompt, failures))?.trim();
    if (!proposal || tried.has(proposal)) {
      rounds.push({ kept: false, why: "The optimizer gave no new prompt.", prompt: null });
      continue;
    }
    tried.add(proposal);
    const result = await loop.evaluate(heldOut, proposal);
    const ruling = decideOnPrompt(after, result);
    rounds.push({ ...ruling, prompt: proposal });
    if (ruling.kept) [prompt, after, failures] = [proposal, result, undefined];
  }
  return { rounds, before, after, prompt };
}

function failuresIn({ scenarios: results }: Evaluation, scenarios: readonly Scenario[]): string {
  const lines = results.flatMap(({ name, trials }) => {
    const trial = trials.find(({ passed }) => !passed);
    const task = scenarios.find((each) => each.name === name)?.task;
    return trial
      ? [`Task: ${task}`, "What the agent did:", ...trial.trajectory.slice(-MAX_LINES), ...trial.differences].join("\n")
      : [];
  });
  return lines.slice(0, MAX_FAILURES).join("\n\n");
}
