import { oneLine } from "./paint.ts";

const WORD_JOINER = "\u2060";

/** GitHub links mentions, references and URLs even when they are escaped, so a word joiner breaks them up. */
export function escapeMarkdown(text: string): string {
  return oneLine(text, 500)
    .replace(/[\\`*_[\]<>|~&$#]|^[-+=]|(?<=^\d+)[.)]/g, "\\$&")
    .replace(/@|#(?=\d)|:(?=\/\/)|www(?=\.)/gi, `$&${WORD_JOINER}`);
}

export function fenced(lines: readonly string[]): string[] {
  const runs = lines.join("\n").match(/`+/g) ?? [];
  const fence = "`".repeat(Math.max(2, ...runs.map((run) => run.length)) + 1);
  return [fence, ...lines, fence];
}
