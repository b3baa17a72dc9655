import { isUnderWay, type Summary } from "../../domain/run.ts";
import { type Block, list } from "../../text/document/blocks.ts";
import { documentMarkdown } from "../../text/document/markdown.ts";
import { localTime } from "../../text/format-values.ts";
import { describePending } from "./pending.ts";
import { costText, nextStep } from "./run.ts";
import type { Wording } from "./wording.ts";

export interface ProgressDetails {
  readonly steps: readonly { readonly id: string; readonly agent: string; readonly isDone: boolean }[];
  readonly lines: readonly { readonly at: number; readonly text: string }[];
  readonly doing: string;
}

export function progressMarkdown(run: Summary, wording: Wording, { steps, lines, doing }: ProgressDetails): string {
  const isActive = isUnderWay(run.status);
  const asked = run.pending && describePending(run.pending, run.run, wording);
  const state = [`${run.status} as of ${localTime(run.updated_at)}`, isActive ? doing : run.reason?.message];
  const blocks: Block[] = [
    { is: "title", text: run.title },
    { is: "text", text: `${run.run.slice(0, 8)} is ${state.filter(Boolean).join(": ")}` },
    { is: "text", text: costText(run) },
    ...(asked ? [{ is: "quote", label: asked.heading, text: asked.body } as const] : []),
    ...(isActive ? [] : [{ is: "command", text: nextStep(run) } as const]),
    ...list(
      "Plan",
      steps.map(({ id, agent, isDone }) => ({ text: `${id} (${agent}): ${isDone ? "done" : "not done"}` })),
    ),
    ...list(
      "Changed",
      run.changed.slice(0, 50).map((text) => ({ text })),
    ),
    ...list(
      "Latest",
      lines.map(({ at, text }) => ({ text: `${new Date(at).toLocaleTimeString("sv")} ${text}` })),
    ),
  ];
  return `${documentMarkdown(blocks)}\n`;
}
