import type { Pending } from "../../domain/pending.ts";
import { type Paint, printable } from "../../text/paint.ts";
import type { Wording } from "./wording.ts";

export function describePending(
  { kind, subject }: Pending,
  run: string,
  { decisions }: Wording,
): { heading: string; body: string } {
  const [heading, ...lines] = decisions[kind]?.(subject as never) ?? [kind, JSON.stringify(subject)];
  return {
    heading: printable(heading),
    body: printable(lines.join("\n")).replace(/(?<=belay (?:release )?\w+ )RUN\b/g, run.slice(0, 8)),
  };
}

export function pendingText(pending: Pending, run: string, wording: Wording, paint: Paint): string {
  const { heading, body } = describePending(pending, run, wording);
  return `${paint("bold", heading)}\n${body.replace(/^/gm, "  ")}`;
}
