import { existsSync, readdirSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { parseTask, readTask } from "../../adapters/files/task.ts";
import { readAll, readBytes } from "../../adapters/files/text.ts";
import { BelayError } from "../../domain/error.ts";
import { looksLikeTrackerJson, MAX_TRACKER_BYTES, parseTracker, type TrackerItem } from "./issue-tracker.ts";

export interface Intake extends TrackerItem {
  /** An issue stays the same task when its text is edited. */
  readonly isIssue?: boolean;
  /** A path in the task's `after` is relative to this folder. */
  readonly folder: string;
}

/** `argument` is a Markdown file, a folder of them, a tracker's JSON, a sentence, or `-` for standard input. */
export async function readIntake(argument: string, cwd: string): Promise<Intake[]> {
  if (argument === "-") {
    const name = "standard input";
    return intakeOf(await readAll(process.stdin, name, MAX_TRACKER_BYTES), name, cwd);
  }
  const path = resolve(cwd, argument);
  const stats = argument !== "" && existsSync(path) && statSync(path);
  if (!stats) return [{ task: await readTask(argument, cwd), folder: cwd }];
  if (!stats.isDirectory())
    return intakeOf(await readBytes(path, argument, MAX_TRACKER_BYTES), argument, dirname(path), path);

  const names = readdirSync(path)
    .filter((name) => /^(?!\.|readme\.).*\.(md|markdown)$/is.test(name))
    .sort(new Intl.Collator("en", { numeric: true }).compare);
  if (names.length === 0) {
    const message = `${argument} holds no Markdown task.`;
    throw new BelayError("usage", "empty_task", message, "Put a NAME.md in it for each task.");
  }
  const intakes: Intake[] = [];
  for (const name of names) {
    const [file, shown] = [join(path, name), join(argument, name)];
    intakes.push(...intakeOf(await readBytes(file, shown), shown, path, file));
  }
  return intakes;
}

function intakeOf(content: Uint8Array, name: string, folder: string, source?: string): Intake[] {
  const isTracked = /\.(nd)?jsonl?$/i.test(name) || (!/\.(md|markdown)$/i.test(name) && looksLikeTrackerJson(content));
  if (isTracked) return parseTracker(content, name).map((issue) => ({ ...issue, folder, isIssue: true }));
  return [{ task: parseTask(content, name, folder), folder, source }];
}
