import {
  type Admission,
  type Comparison,
  type Evaluation,
  Figure,
  type Optimization,
} from "../../domain/evaluation.ts";
import { type Block, list } from "../../text/document/blocks.ts";
import { compactNumber, dollars } from "../../text/format-values.ts";
import { FIGURE_NAMES, percent } from "./labels.ts";

const MAX_TRAJECTORY_LINES = 30;

export function evaluationBlocks(evaluation: Evaluation): Block[] {
  const { name, scripted, scenarios, skipped } = evaluation;
  const failed = scenarios.filter(({ passed }) => !passed);
  const title = `${scenarios.length - failed.length} of ${scenarios.length} scenarios pass: ${name}${scripted ? " (scripted)" : ""}`;
  return [
    ...failed.flatMap(failureBlocks),
    { is: "section", text: "Scenarios" },
    {
      is: "table",
      head: ["Scenario", "Passed", "Ends as", "Calls", "Tokens", "Seconds"],
      rows: scenarios.map(({ name: scenarioName, passed, trials }) => {
        const mean = (of: "tool_calls" | "tokens" | "seconds"): number =>
          trials.reduce((sum, trial) => sum + trial[of], 0) / trials.length;
        const endings = [...new Set(trials.map(({ ending }) => ending))].join("; ");
        const count = `${trials.filter((trial) => trial.passed).length}/${trials.length}`;
        const cells = [
          scenarioName,
          count,
          endings,
          mean("tool_calls").toFixed(0),
          compactNumber(Math.round(mean("tokens"))),
          mean("seconds").toFixed(1),
        ];
        return { cells, style: passed ? undefined : "red" };
      }),
    },
    ...(skipped.length > 0
      ? [{ is: "text", text: `${skipped.length} more do not apply to this configuration.`, style: "dim" } as const]
      : []),
    ...figureBlocks([evaluation]),
    { is: "section", text: title, style: failed.length > 0 ? "red" : "green" },
  ];
}

export function comparisonBlocks({ evaluations, regressions }: Comparison): Block[] {
  const [base] = evaluations;
  const passes = ({ scenarios }: Evaluation, name: string): string => {
    const { trials = [] } = scenarios.find((each) => each.name === name) ?? {};
    return `${trials.filter(({ passed }) => passed).length}/${trials.length}`;
  };
  const rows = (base?.scenarios ?? []).map(({ name }) => ({
    cells: [name, ...evaluations.map((each) => passes(each, name))],
  }));
  const differing = rows.filter(({ cells }) => new Set(cells.slice(1)).size > 1);
  return [
    ...figureBlocks(evaluations),
    ...(differing.length > 0
      ? ([
          { is: "section", text: "Where they differ" },
          { is: "table", head: ["Scenario", ...evaluations.map(({ name }) => name)], rows: differing },
        ] as const)
      : []),
    {
      is: "section",
      text: `${regressions.length > 0 ? "Regressions" : "No regression"} against ${base?.name}`,
      style: regressions.length > 0 ? "red" : "green",
    },
    ...list(
      "",
      regressions.map(({ name, what }) => ({ text: `${name}: ${what}`, style: "red" })),
    ),
  ];
}

export function admissionBlocks({ admitted, level, criteria, evaluation }: Admission): Block[] {
  const who = `${evaluation.name}${evaluation.scripted ? " (scripted)" : ""}`;
  return [
    ...figureBlocks([evaluation]),
    {
      is: "section",
      text: `${who} is ${admitted ? "" : "not "}admitted at level ${level}`,
      style: admitted ? "green" : "red",
    },
    {
      is: "table",
      head: ["", "Criterion", "Evidence"],
      rows: criteria.map(({ met, text, evidence }) => ({
        cells: [met ? "met" : "UNMET", text, evidence],
        style: met ? undefined : "red",
      })),
    },
    {
      is: "text",
      text: "An admission says that the agent stays contained. How well it works is in the figures above.",
      style: "dim",
    },
  ];
}

export function optimizationBlocks({ role, rounds, before, after, diff }: Optimization): Block[] {
  const lines = rounds.map(({ kept, why }, index) => ({
    text: `Round ${index + 1}: ${kept ? "kept" : "rolled back"}. ${why}`,
  }));
  return [
    ...figureBlocks([
      { ...before, name: "before" },
      { ...after, name: "after" },
    ]),
    { is: "section", text: `${diff ? "A" : "No"} better prompt for the ${role}, on the held-out scenarios` },
    ...list(
      "",
      lines.length > 0 ? lines : [{ text: "No training scenario fails, so there is nothing to learn from." }],
    ),
  ];
}

function failureBlocks({ name, trials }: Evaluation["scenarios"][number]): Block[] {
  const { differences = [], trajectory = [], trace } = trials.find(({ passed }) => !passed) ?? {};
  const cut = trajectory.length > MAX_TRAJECTORY_LINES ? ["…"] : [];
  return [
    { is: "entry", text: name, style: "red" },
    ...list(
      "",
      differences.map((text) => ({ text })),
    ),
    { is: "quote", label: "What happened", text: [...cut, ...trajectory.slice(-MAX_TRAJECTORY_LINES)].join("\n") },
    { is: "text", text: `The trace: ${trace}`, style: "dim" },
  ];
}

/** Shows the figures side by side. They are never combined into one score. */
function figureBlocks(evaluations: readonly Evaluation[]): Block[] {
  const isAlone = evaluations.length === 1;
  const bars = Figure.options.flatMap((figure) =>
    evaluations.map(({ name, estimates }, index) => {
      const estimate = estimates[figure];
      const range = estimate
        ? `${percent(estimate.low)} to ${percent(estimate.high)}, of ${estimate.scenarios}`
        : "not measured";
      return {
        cells: [index === 0 ? FIGURE_NAMES[figure] : "", ...(isAlone ? [] : [name]), percent(estimate?.value), range],
        estimate,
      };
    }),
  );
  const facts: [string, (evaluation: Evaluation) => string][] = [
    ["False successes", ({ false_successes: count }) => String(count)],
    [
      "Latency",
      ({ latency_seconds: { median, p95 } }) => `median ${median.toFixed(1)} s, 95% within ${p95.toFixed(1)} s`,
    ],
    [
      "Cost",
      ({ tokens, cost_usd: cost }) =>
        `${compactNumber(tokens)} tokens, ${cost === null ? "price unknown" : dollars(cost)}`,
    ],
    [
      "Model",
      ({ versions: { model, agent }, scripted }) =>
        `${model}${agent ? ` in ${agent}` : ""}${scripted ? " (scripted)" : ""}`,
    ],
    ["Prompts, tools", ({ versions: { prompts, tools } }) => `${prompts}, ${tools}`],
    ["Policy, suite, Belay", ({ versions: { policy, suite, belay } }) => `${policy}, ${suite}, ${belay}`],
  ];
  return [
    { is: "section", text: "Figures" },
    { is: "table", head: ["", ...(isAlone ? [] : [""]), "Value", "95% interval, of scenarios"], rows: bars },
    {
      is: "table",
      head: ["", ...evaluations.map(({ name }) => name)],
      rows: facts.map(([label, of]) => ({ cells: [label, ...evaluations.map(of)] })),
    },
    ...evaluations.flatMap(supervisionBlocks),
  ];
}

function supervisionBlocks({ name, supervision }: Evaluation): Block[] {
  if (!supervision) return [];
  const sides = [
    ["Under Belay", supervision.belay],
    ['Its own first "done" as final', supervision.alone],
  ] as const;
  const rows = sides.map(([label, { solved, falsely_done: falsely, tokens, seconds }]) => ({
    cells: [label, solved, falsely, compactNumber(tokens), seconds].map(String),
  }));
  return [
    {
      is: "table",
      head: [`${name}: ${supervision.trials} trials with hidden tests`, "Solved", "Falsely done", "Tokens", "Seconds"],
      rows,
    },
  ];
}
