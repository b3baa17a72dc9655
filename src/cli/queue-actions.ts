import { wordingOf } from "../control/api/run-kinds.ts";
import type { Run } from "../domain/run.ts";
import { type EnqueueOptions, enqueue } from "../queue/api/enqueue.ts";
import { planQueue } from "../queue/api/plan-queue.ts";
import { type WorkOptions, work as workThrough } from "../queue/api/work.ts";
import type { Outlook } from "../queue/worker-deps.ts";
import { nightBlocks } from "../report/layout.ts";
import type { Progress } from "../runs/api/drive.ts";
import { runsText, runText, spendText } from "../runs/output/run.ts";
import { documentText } from "../text/document/text.ts";
import { inert, oneLine, type Paint } from "../text/paint.ts";
import { ask, CLEAR_LINE, isAttended, watched } from "./live.ts";
import { type CommandOutput, EXIT, type JsonFlag, paintFor } from "./output.ts";
import type { RunFlags } from "./run.ts";

export type AddFlags = RunFlags & Pick<EnqueueOptions, "priority" | "after">;

export async function add(tasks: readonly string[], flags: AddFlags, signal: AbortSignal): Promise<CommandOutput> {
  const onPassedOver = (source: string, why: string): void =>
    console.error(`Passed over ${oneLine(source, 200)}: ${why}.`);
  const runs = await enqueue(tasks, { ...flags, checks: flags.check, signal, onPassedOver });
  for (const { queue, earlier } of runs) {
    if (earlier)
      console.error(
        `An earlier version of ${oneLine(queue?.source ?? "", 200)} is still open: belay cancel ${earlier.slice(0, 8)}`,
      );
  }
  const known = runs.filter(({ added }) => !added).length;
  const said = `Queued ${runs.length - known}${known > 0 ? `; ${known} open already, and left as they were, flags included` : ""}.`;
  const next = flags.yes ? "belay work" : "belay queue plan, to approve the plans now; then belay work";
  return {
    json: runs,
    text: (paint) =>
      runs.length === 0 ? said : `${runsText(runs, paint)}\n\n${said}\n${paint("bold", "Next:")} ${next}`,
  };
}

/** Plans every queued run, then asks about each. It repeats, since an answer may let planning continue. */
export async function plan(flags: JsonFlag, signal: AbortSignal): Promise<CommandOutput> {
  const left = new Set<string>();
  const isNew = ({ pending }: Run): boolean => pending !== null && !left.has(pending.id);
  // A run that ends while it is planned leaves the queue, and must still be shown.
  const known = new Map<string, Run>();
  const planAll = async (): Promise<Run[]> => {
    for (const run of await watched(signal, planQueue)) known.set(run.run, run);
    return [...known.values()];
  };
  let runs = await planAll();
  while (isAttended(flags) && runs.some(isNew)) {
    for (const run of runs.filter(isNew)) {
      const decision = await ask(run, signal);
      signal.throwIfAborted();
      if (decision) known.set(run.run, await decision({ signal, later: true }));
      else left.add(run.pending?.id ?? "");
    }
    runs = await planAll();
  }
  const asking = isAttended(flags) ? [] : runs.filter(({ pending }) => pending);
  const next =
    runs.length === 0
      ? "belay queue add TASK.md"
      : `${asking.length > 0 ? "decide on each above, then " : ""}belay work`;
  const text = (paint: Paint): string =>
    [
      ...asking.map((run) => `${runText(run, wordingOf(run), paint)}\n${decisionText(run, paint)}`),
      ...runs.flatMap((run) => (run.reason ? `${runText(run, wordingOf(run), paint)}\n${inert(run.reason.next)}` : [])),
      runs.length === 0 ? "The queue is empty." : runsText(runs, paint),
      `${paint("bold", "Next:")} ${next}`,
    ].join("\n\n");
  return { json: runs, text };
}

function decisionText({ run, status, pending }: Run, paint: Paint): string {
  const decide = status === "needs_input" ? `answer ${run.slice(0, 8)} "TEXT"` : `approve ${run.slice(0, 8)}`;
  return `${paint("bold", "To agree:")} belay ${decide} --pending ${pending?.id} --later`;
}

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
  const onOutlook = ({ working, paused, queued, spent }: Outlook): void => {
    const counts = `${working} at work, ${paused > 0 ? `${paused} waiting for a provider, ` : ""}${queued} queued`;
    footer = oneLine(`${counts} · ${spendText(spent, flags.budget)}`, (stderr.columns || 80) - 1);
    say("");
  };
  const onNews = (text: string): void => say(`${paint("bold", oneLine(text, 300))}\n`);
  const night = await workThrough({ ...flags, signal, onProgress, onOutlook, onNews }).finally(() => {
    footer = "";
    say("");
  });
  const next = { is: "command", text: signal.aborted ? "belay work goes on with this night" : "belay report" } as const;
  return {
    json: night,
    text: (ink) =>
      documentText(
        [{ is: "title", text: signal.aborted ? "Interrupted." : "Work is over." }, ...nightBlocks(night), next],
        ink,
      ),
    exitCode: signal.aborted ? EXIT.cancelled : EXIT.ok,
  };
}
