import { type Command, Option } from "commander";
import { command } from "./flags.ts";
import { type CommandOutput, type JsonFlag, respond } from "./output.ts";

interface ReportFlags extends JsonFlag {
  readonly format: "text" | "markdown" | "html" | "json";
  readonly since?: string;
}

export function addReport(program: Command): void {
  command(program, "report [run]", "show what needs you, what is ready, what failed and the cost; or one run in full")
    .addOption(new Option("--format <format>").choices(["text", "markdown", "html", "json"]).default("text"))
    .option("--since <time>", "also cover the runs that ended in this span, such as 3d, or since this date")
    .action((run: string | undefined, flags: ReportFlags) =>
      respond({ json: flags.json || flags.format === "json" }, () => report(run, flags)),
    );
}

async function report(run: string | undefined, { format, since }: ReportFlags): Promise<CommandOutput> {
  const [library, { morningBlocks }, { renderDocument: render }, { wordingOf }] = await Promise.all([
    import("../report/api/report.ts"),
    import("../report/layout.ts"),
    import("../text/document/render.ts"),
    import("../control/api/run-kinds.ts"),
  ]);
  const morning = await library.report({ run, since });
  return { json: morning, text: (paint) => render(morningBlocks(morning, wordingOf), format, paint) };
}
