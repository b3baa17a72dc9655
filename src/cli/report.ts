import { type Command, Option } from "commander";
import type { AuditOptions } from "../index.ts";
import { command, withModel } from "./flags.ts";
import { type CommandOutput, EXIT, type JsonFlag, respond } from "./output.ts";

interface ReportFlags extends JsonFlag {
  readonly format: "text" | "markdown" | "html" | "json";
  readonly since?: string;
}

export function addReport(program: Command): void {
  command(program, "report [run]", "what needs you, what is ready, what failed and what it cost; or one run in full")
    .addOption(new Option("--format <format>").choices(["text", "markdown", "html", "json"]).default("text"))
    .option("--since <time>", "also cover the runs that ended in this span, such as 3d, or since this date")
    .action((run: string | undefined, flags: ReportFlags) =>
      respond({ json: flags.json || flags.format === "json" }, () => report(run, flags)),
    );

  withModel(command(program, "audit <run>", "verify a run again, then ask a model that has seen nothing of it"))
    .option("--context-tokens <n>", "the model's window, if its server does not tell", Number)
    .option("--no-model", "only verify again")
    .action((run: string, flags: JsonFlag & AuditOptions) => respond(flags, (signal) => audit(run, flags, signal)));
}

async function report(run: string | undefined, { format, since }: ReportFlags): Promise<CommandOutput> {
  const [library, { morningBlocks }, { render }, { wordingOf }] = await Promise.all([
    import("../report/api/report.ts"),
    import("../report/layout.ts"),
    import("../text/document/formats.ts"),
    import("../control/api/run-kinds.ts"),
  ]);
  const morning = await library.report({ run, since });
  return { json: morning, text: (paint) => render(morningBlocks(morning, wordingOf), format, paint) };
}

async function audit(run: string, flags: AuditOptions, signal: AbortSignal): Promise<CommandOutput> {
  const [library, { watched }, { auditBlocks }, { documentText }, { verdictText }] = await Promise.all([
    import("../change/api/audit.ts"),
    import("./live.ts"),
    import("../report/audit.ts"),
    import("../text/document/text.ts"),
    import("../verify/output/text.ts"),
  ]);
  const result = await watched(signal, (options) => library.audit(run, { ...flags, ...options }));
  return {
    json: result,
    text: (paint) => `${verdictText(result.verdict, { paint })}\n\n${documentText(auditBlocks(result), paint)}`,
    exitCode: result.verdict.verdict === "rejected" ? EXIT.failed : result.standing === "clean" ? EXIT.ok : EXIT.waits,
  };
}
