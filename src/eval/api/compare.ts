import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { readBytes, toText } from "../../adapters/files/text.ts";
import { BelayError } from "../../domain/error.ts";
import { type Comparison, Evaluation } from "../../domain/evaluation.ts";
import { fingerprint } from "../../domain/hash.ts";
import { regressions } from "../compare.ts";
import { type EvalOptions, evaluateScenarios, suiteOf } from "./evaluate.ts";
import { readConfiguration } from "./scenario-files.ts";

const MAX_RESULT_BYTES = 64 * 2 ** 20;

/**
 * Each of `given` is a configuration file, a model's name, or the `.json` result of an earlier evaluation. The first is
 * the baseline. `options` supply whatever a configuration leaves out.
 */
export async function compareEvaluations(given: readonly string[], options: EvalOptions = {}): Promise<Comparison> {
  if (given.length < 2) {
    const message = `A comparison needs at least two configurations (got ${given.length}).`;
    throw new BelayError("usage", "usage", message, "Give the baseline first, then the others.");
  }
  const [scenarios, sides] = await Promise.all([
    suiteOf(options),
    Promise.all(given.map((name) => sideOf(name, options))),
  ]);
  const suites = new Set(sides.map((side) => ("versions" in side ? side.versions.suite : fingerprint(scenarios, 12))));
  if (suites.size > 1) {
    const next = "Give the --suite and --only that the saved result had, or evaluate the baseline again.";
    const message = "The configurations were not measured on the same scenarios.";
    throw new BelayError("usage", "different_suites", message, next);
  }
  const evaluations: Evaluation[] = [];
  for (const [index, side] of sides.entries()) {
    const evaluation = "versions" in side ? side : await evaluateScenarios(scenarios, side);
    evaluations.push({ ...evaluation, name: given[index] as string });
  }
  const [base, ...others] = evaluations as [Evaluation, ...Evaluation[]];
  if (others.some(({ skipped }) => String(skipped) !== String(base.skipped))) {
    const message = "Scripts and a real agent run different scenarios, so they cannot be compared.";
    throw new BelayError("usage", "different_suites", message, "Name a model or an agent in each configuration.");
  }
  return {
    evaluations,
    regressions: others.flatMap((other) => regressions(base, other).map((what) => ({ name: other.name, what }))),
  };
}

async function sideOf(name: string, options: EvalOptions): Promise<Evaluation | EvalOptions> {
  const { cwd = "." } = options;
  if (/^\w+\/./.test(name) && !/\.(?:ya?ml|json)$/i.test(name) && !existsSync(resolve(cwd, name)))
    return { ...options, model: name };
  if (/\.json$/i.test(name)) {
    const text = toText(await readBytes(resolve(cwd, name), name, MAX_RESULT_BYTES), name, MAX_RESULT_BYTES);
    if (/"scenarios"\s*:/.test(text)) return resultIn(text, name);
  }
  const {
    base_url: baseUrl,
    context_tokens: contextTokens,
    agent_command: agentCommand,
    ...rest
  } = await readConfiguration(name, cwd);
  const stated = Object.entries({ ...rest, baseUrl, contextTokens, agentCommand }).filter(
    ([, value]) => value !== undefined,
  );
  return { ...options, ...Object.fromEntries(stated) };
}

function resultIn(text: string, name: string): Evaluation {
  try {
    return Evaluation.parse(JSON.parse(text));
  } catch {
    const message = `${name} is not a complete evaluation result.`;
    throw new BelayError("usage", "invalid_value", message, `Make it again: belay eval --json > ${name}`);
  }
}
