import { type WorkOptions, work as workThrough } from "../queue/api/work.ts";
import type { WorkerStats } from "../queue/worker-deps.ts";
import { nightBlocks } from "../report/layout.ts";
import type { Progress } from "../runs/api/drive.ts";
import { spendText } from "../runs/output/run.ts";
import { documentText } from "../text/document/text.ts";
import { oneLine } from "../text/paint.ts";
import { CLEAR_LINE } from "./live.ts";
import { type CommandOutput, EXIT, type JsonFlag, paintFor } from "./output.ts";

/** Prints progress to standard error. A terminal also gets a redrawn status line for all the runs. */
export async function work(flags: JsonFlag & WorkOptions, signal: AbortSignal): Promise<CommandOutput> {
  const { stderr } = process;
  const paint = paintFor(stderr);
  let footer = "";
  const say = (line: string): void =>
    void stderr.write(stderr.isTTY ? `${CLEAR_LINE}${line}${paint("dim", footer)}` : line);
  const onProgress = ({ run, text, passing }: Progress): void => {
    if (!passing) say(`${paint("dim", run.slice(0, 8))} ${oneLine(text, 160)}\n`);
  };
  const onOutlook = ({ working, paused, queued, spent }: WorkerStats): void => {
    const counts = `${working} at work, ${paused > 0 ? `${paused} waiting for a provider, ` : ""}${queued} queued`;
    footer = oneLine(`${counts} · ${spendText(spent, flags.budget)}`, (stderr.columns || 80) - 1);
    say("");
  };
  const onNews = (text: string): void => say(`${paint("bold", oneLine(text, 300))}\n`);
  const night = await workThrough({ ...flags, signal, onProgress, onOutlook, onNews }).finally(() => {
    footer = "";
    say("");
  });
  const next = { is: "command", text: signal.aborted ? "belay work continues this night" : "belay report" } as const;
  return {
    json: night,
    text: (paintOutput) =>
      documentText(
        [{ is: "title", text: signal.aborted ? "Interrupted." : "Work is over." }, ...nightBlocks(night), next],
        paintOutput,
      ),
    exitCode: signal.aborted ? EXIT.cancelled : EXIT.ok,
  };
}
