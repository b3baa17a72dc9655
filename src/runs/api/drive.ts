import { stateFolder } from "../../adapters/files/settings.ts";
import type { Budget, Usage } from "../../domain/budget.ts";
import { drive } from "../../kernel/driver.ts";
import type { Journal } from "../../kernel/journal.ts";
import { withPortOverrides } from "../../kernel/port-overrides.ts";
import type { Effects } from "../../kernel/workflow.ts";
import type { Place } from "../../project/project.ts";
import { liveLine } from "../output/events.ts";
import type { ProgressDetails } from "../output/progress.ts";
import type { Wording } from "../output/wording.ts";
import { updateProgressFile } from "./progress-file.ts";
import { traceSpans } from "./telemetry.ts";

/** What a run is doing. A `passing` text is worth showing only until the next one. */
export interface Progress {
  readonly run: string;
  readonly step?: string;
  readonly text: string;
  readonly passing: boolean;
  readonly usage: Usage;
  readonly budget: Budget;
}

/** Options for every call that advances a run. If `signal` aborts, the run is left `interrupted` and can resume. */
export interface DriveOptions extends Place {
  /** The name recorded for this action. The default is the user of this process. */
  by?: string;
  onProgress?: (progress: Progress) => void;
}

/** Reports the run's events as progress. Returns a function that reports a transient line. */
export function reportProgress<State>(
  journal: Journal<State>,
  wording: Wording,
  options: DriveOptions,
): (text: string) => void {
  const report = (line: Pick<Progress, "step" | "text" | "passing">): void => {
    const budget = journal.deps.workflow.budget(journal.state);
    options.onProgress?.({ run: journal.id, ...line, usage: journal.run.usage, budget });
  };
  if (options.onProgress) {
    journal.listeners.push((event) => {
      const line = liveLine(event, wording);
      if (line) report(line);
    });
  }
  return (text) => report({ text, passing: true });
}

export async function driveWithProgress<State>(
  journal: Journal<State>,
  effects: Effects,
  wording: Wording,
  options: DriveOptions,
  steps: () => ProgressDetails["steps"] = () => [],
): Promise<void> {
  const { env = process.env, signal = new AbortController().signal } = options;
  const endSpans = await traceSpans(journal);
  const endProgress = updateProgressFile(journal, wording, stateFolder(env), steps);
  try {
    await drive(journal, withPortOverrides(options, "effects", effects), signal);
  } finally {
    endSpans();
    endProgress();
  }
}
