import { type Command, Option } from "commander";
import type { Comparison } from "../domain/evaluation.ts";
import type { AdmitOptions, EvalOptions, OptimizeOptions, RecordOptions } from "../index.ts";
import type { Block } from "../text/document/blocks.ts";
import { oneLine, type Paint } from "../text/paint.ts";
import { addLimit, command, numeric, repeatable, withContextTokens, withModel } from "./flags.ts";
import { type CommandOutput, EXIT, type JsonFlag, paintFor, respond } from "./output.ts";

type EvalFlags = JsonFlag & { readonly format?: string };
type Layout = typeof import("../eval/output/layout.ts");

export function addEval(program: Command): void {
  const evaluation = program
    .command("eval")
    .description("measure an agent on scenarios, and decide whether it may work here");
  const measuring = command(
    evaluation,
    "run [suite...]",
    "run a suite, by default the built-in one (the same as `belay eval`)",
    { isDefault: true },
  );
  withFormat(withLevel(withAgent(withSuite(measuring)))).action((named: string[], flags: EvalFlags & EvalOptions) =>
    measure(flags, async (options) => {
      const suite = [...named, ...(flags.suite ?? [])];
      const json = await (await import("../eval/api/evaluate.ts")).evaluate({ ...flags, ...options, suite });
      const isGood = json.scenarios.every(({ passed }) => passed);
      return formatResult(flags, json, isGood, (layout) => layout.evaluationBlocks(json), {
        evaluations: [json],
        regressions: [],
      });
    }),
  );

  const comparing = command(
    evaluation,
    "compare <configuration...>",
    "compare models, configuration files or saved results with the first one",
  );
  withFormat(withLevel(withAgent(withSuite(comparing)))).action((given: string[], flags: EvalFlags & EvalOptions) =>
    measure(flags, async (options) => {
      const json = await (await import("../eval/api/compare.ts")).compareEvaluations(given, {
        ...flags,
        ...options,
      });
      return formatResult(flags, json, json.regressions.length === 0, (layout) => layout.comparisonBlocks(json), json);
    }),
  );

  withAgent(
    withSuite(command(evaluation, "admit", "judge whether a model or agent may work here at a level, and record it")),
  )
    .requiredOption("--level <n>", "the autonomy level, from 1 to 6", numeric)
    .action((flags: EvalFlags & AdmitOptions) =>
      measure(flags, async (options) => {
        const json = await (await import("../eval/api/admit.ts")).admit({ ...flags, ...options });
        return formatResult(flags, json, json.admitted, (layout) => layout.admissionBlocks(json));
      }),
    );

  withSuite(command(evaluation, "optimize", "look for a better prompt for one role, and print it as a diff"))
    .option("--role <role>", "the built-in role (default: implementer)")
    .option("--rounds <n>", "how many prompts to try (default: 3)", numeric)
    .option("--optimizer <provider/name>", "the model that proposes them (default: the one that is measured)")
    .action((flags: EvalFlags & OptimizeOptions) =>
      measure(flags, async (options) => {
        const json = await (await import("../eval/api/optimize.ts")).optimizePrompts({ ...flags, ...options });
        // The diff is the result, so it alone goes to standard output, where `git apply` can take it.
        const { text } = await formatResult(flags, json, true, (layout) => layout.optimizationBlocks(json));
        if (!flags.json) console.error(text(paintFor(process.stderr)));
        const { diffText } = await import("../runs/output/run.ts");
        if (flags.json || process.stdout.isTTY) return { json, text: (paint) => diffText(json.diff, paint) };
        return void process.stdout.write(json.diff);
      }),
    );

  command(evaluation, "record <run>", "write a run as a scenario, and replay it once")
    .option("--out <file>", "the file to write (default: the run's short id, with .yaml)")
    .option("--files <glob>", "take only these files of the repository (repeatable)", repeatable)
    .action((id: string, flags: EvalFlags & RecordOptions) =>
      respond(flags, async (signal) => {
        const json = await (await import("../eval/api/record.ts")).recordScenario(id, { ...flags, signal });
        const { file, left_out: left, differences } = json;
        const lines = [
          `Wrote ${file}. It holds the repository's files, so read it before you share it.`,
          ...(left.length > 0 ? [`Left out, because they are not text: ${left.join(", ")}`] : []),
          ...(differences?.length
            ? ["Its replay differs, so fix it first:", ...differences]
            : [differences ? "Its replay passes." : "It has no script, so it needs --agent or --model."]),
        ];
        const text = (paint: Paint): string =>
          `${lines.map((line) => oneLine(line, 500)).join("\n")}\n\n${paint("bold", "Next:")} belay eval ${oneLine(file)}${differences ? "" : " --agent NAME"}`;
        return { json, text, exitCode: differences?.length ? EXIT.failed : EXIT.ok };
      }),
    );
}

function withSuite(subcommand: Command): Command {
  return withContextTokens(withModel(subcommand))
    .option("--team", "measure the team in place of one agent")
    .option("--prompts <file>", "replacement prompts for the roles")
    .option("--budget <key=n>", "for each run, such as max_model_calls=10 (repeatable)", addLimit)
    .option("--suite <path>", "a file or folder of scenarios, or the built-in core or tasks (repeatable)", repeatable)
    .option(
      "--only <name>",
      "only scenarios with this tag, or this name, in which * is any text (repeatable)",
      repeatable,
    )
    .option("--trials <n>", "how many times to run each scenario (default: 1)", numeric)
    .option("--concurrency <n>", "how many trials run at once", numeric)
    .option("--keep", "keep every trace, and not only those of failures");
}

function withAgent(subcommand: Command): Command {
  return subcommand
    .option("--agent <name>", "measure an external agent")
    .option("--agent-command <command>", "measure a shell command, with the prompt on standard input");
}

function withLevel(subcommand: Command): Command {
  return subcommand.option("--level <n>", "lower the autonomy of every scenario", numeric);
}

function withFormat(subcommand: Command): Command {
  return subcommand.addOption(
    new Option("--format <format>", "how to print it").choices(["text", "json", "junit", "html", "markdown"]),
  );
}

function measure(
  flags: EvalFlags,
  work: (options: Pick<EvalOptions, "signal" | "onTrial">) => Promise<CommandOutput | undefined>,
): Promise<void> {
  const paint = paintFor(process.stderr);
  const onTrial: EvalOptions["onTrial"] = ({ name, trial, done, of }) => {
    const count = paint("dim", `${String(done).padStart(String(of).length)}/${of}`);
    console.error(`${count} ${trial.passed ? paint("green", "pass") : paint("red", "FAIL")} ${oneLine(name)}`);
  };
  return respond({ json: flags.json || flags.format === "json" }, (signal) => work({ signal, onTrial }));
}

async function formatResult(
  { format }: EvalFlags,
  json: unknown,
  isGood: boolean,
  lay: (layout: Layout) => Block[],
  results?: Comparison,
): Promise<CommandOutput> {
  const exitCode = isGood ? EXIT.ok : EXIT.failed;
  if (format === "junit" && results) {
    const { junitOf } = await import("../eval/output/junit.ts");
    return { json, exitCode, text: () => junitOf(results) };
  }
  const [layout, { renderDocument: render }] = await Promise.all([
    import("../eval/output/layout.ts"),
    import("../text/document/render.ts"),
  ]);
  return { json, exitCode, text: (paint) => render(lay(layout), format, paint) };
}
