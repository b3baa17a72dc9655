import type { ToolResult } from "../../../domain/effects/agent.ts";
import type { Artifacts } from "../../../kernel/artifacts.ts";
import { resultFingerprints } from "../../../kernel/loops.ts";
import { redact } from "../../../policy/redact.ts";
import { wrapUntrusted } from "../../prompt-pieces.ts";

/** A tool's result, before it is redacted, framed and stored. */
export type Answer = Pick<ToolResult, "status" | "exitCode" | "hasSyntaxError" | "edit" | "report"> & {
  /** Belay's own message to the model. */
  readonly note: string;
  /** Untrusted text from the repository or a command. */
  readonly data?: { readonly source: string; readonly text: string };
  /** The full text, of which `data` may be only a part. */
  readonly log?: string;
};

export function resultOf(
  { note, data, log, ...rest }: Answer,
  { artifacts, secrets }: { readonly artifacts: Artifacts; readonly secrets: readonly string[] },
): ToolResult {
  const text = redact(data ? `${note}\n${wrapUntrusted(data.source, data.text)}` : note, secrets);
  const { result, gist } = resultFingerprints(log || data?.text || note);
  return {
    ...rest,
    text: artifacts.putText(text),
    result,
    // Two pages of a table may differ only in their numbers, so a successful read keeps them in its fingerprint.
    gist: rest.status === "ok" && log === undefined && !rest.edit ? result : gist,
    log: log === undefined ? undefined : artifacts.putText(log),
  };
}

export function failed(note: string): Answer {
  return { status: "error", note };
}

/** Returns as many lines as fit, and at least the start of the first. */
export function linesThatFit(lines: readonly string[], maxBytes: number): string[] {
  let bytes = 0;
  const over = lines.findIndex((line) => {
    bytes += Buffer.byteLength(line) + 1;
    return bytes > maxBytes;
  });
  if (over === 0) return [`${lines[0]?.slice(0, maxBytes / 3)} [the rest of this line is cut]`];
  return lines.slice(0, over < 0 ? undefined : over);
}
