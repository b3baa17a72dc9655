import { progressFile, writeProgress } from "../../adapters/progress-file.ts";
import type { Journal } from "../../kernel/journal.ts";
import { liveLine } from "../output/events.ts";
import { type ProgressDetails, progressMarkdown } from "../output/progress.ts";
import type { Wording } from "../output/wording.ts";

const INTERVAL_MS = 500;
const LAST_LINES = 30;

/** Updates the progress file until the returned function is called. */
export function updateProgressFile<State>(
  journal: Journal<State>,
  wording: Wording,
  stateFolder: string,
  steps: () => ProgressDetails["steps"],
): () => void {
  const lines: { at: number; text: string }[] = [];
  let doing = "";
  let timer: NodeJS.Timeout | undefined;
  const write = (): void => {
    timer = undefined;
    const text = progressMarkdown(journal.summary(), wording, { steps: steps(), lines, doing });
    writeProgress(progressFile(stateFolder, journal.id), text);
  };
  journal.listeners.push((event) => {
    const line = liveLine(event, wording);
    if (line?.passing === false && lines.push({ at: event.at, text: line.text }) > LAST_LINES) lines.shift();
    if (line && event.type === "intent") doing = line.text;
    timer ??= setTimeout(write, INTERVAL_MS).unref();
  });
  timer = setTimeout(write).unref();
  return () => {
    clearTimeout(timer);
    write();
  };
}
