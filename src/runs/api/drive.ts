import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { parsePolicy } from "../../adapters/files/policy.ts";
import { stateFolder } from "../../adapters/files/settings.ts";
import { secretsOf } from "../../adapters/model/endpoint.ts";
import type { Budget, Usage } from "../../domain/budget.ts";
import { BelayError } from "../../domain/error.ts";
import { POLICY_FILE, Policy } from "../../domain/policy.ts";
import { drive } from "../../kernel/driver.ts";
import type { Journal } from "../../kernel/journal.ts";
import type { Effects } from "../../kernel/workflow.ts";
import { liveLine } from "../output/events.ts";
import type { Underway } from "../output/progress.ts";
import type { Counsel } from "../../change/agent-context.ts";
import { effectsOf } from "../../change/effects.ts";
import { type Site, siteOf } from "../../change/context.ts";
import type { Change } from "../../change/state.ts";
import { openKnowledge } from "../../memory/api/open-knowledge.ts";
import type { openLab, Place } from "../../project/project.ts";
import { port } from "../../project/port-overrides.ts";
import { unadmitted } from "../../change/api/admission.ts";
import { reachAgent } from "../../change/api/agents.ts";
import { keepProgress } from "./progress-file.ts";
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

/** For every call that moves a run. If `signal` aborts, the run is left `interrupted`, and can be resumed. */
export interface DriveOptions extends Place {
  /** Who acts, for the record; by default the user of this process. */
  by?: string;
  onProgress?: (progress: Progress) => void;
}

/** What a run needs of this machine. */
export type Means = Awaited<ReturnType<typeof openLab>>;

/** The run's site, with its events and its checks reported as progress. */
export function watchedSite(journal: Journal<Change>, lab: Means, options: DriveOptions): Site {
  const progress = watch(journal, options);
  return siteOf(journal, { ...lab, progress }, secretsOf(lab.settings, options.env ?? process.env));
}

/** Reports the run's events as progress, and gives a function that reports a passing text. */
export function watch<State>(journal: Journal<State>, options: DriveOptions): (text: string) => void {
  const tell = (line: Pick<Progress, "step" | "text" | "passing">): void => {
    const budget = journal.keeping.workflow.budget(journal.state);
    options.onProgress?.({ run: journal.id, ...line, usage: journal.run.usage, budget });
  };
  if (options.onProgress) {
    journal.listeners.push((event) => {
      const line = liveLine(event);
      if (line) tell(line);
    });
  }
  return (text) => tell({ text, passing: true });
}

/** The caller owns the run and has claimed it. */
export async function driveRun(
  journal: Journal<Change>,
  means: Means,
  model: Counsel["model"],
  options: DriveOptions,
): Promise<void> {
  const reason = !journal.run.ended && (await unadmitted(journal, means.settings));
  if (reason && journal.state.steps.size > 0) throw new BelayError("blocked", reason.code, reason.message, reason.next);
  if (reason) journal.record({ type: "ended", status: "blocked", reason });
  const knowledge = openKnowledge(means, journal.keeping.store, options.env);
  const agent = reachAgent(journal.state.grant, means.settings, options);
  const site = watchedSite(journal, means, options);
  const steps = (): Underway["steps"] =>
    (journal.state.plan?.steps ?? []).map(({ id, agent }) => ({
      id,
      agent,
      isDone: Boolean(journal.state.steps.get(id)?.done),
    }));
  await driveInView(journal, effectsOf(site, { model, knowledge, agent }), options, steps);
  if (journal.run.ended) await site.discardCopies();
}

/** Drives a run of any workflow, with its spans and its progress file. */
export async function driveInView<State>(
  journal: Journal<State>,
  effects: Effects,
  { env = process.env, signal = new AbortController().signal }: DriveOptions,
  steps: () => Underway["steps"] = () => [],
): Promise<void> {
  const endSpans = await traceSpans(journal);
  const endProgress = keepProgress(journal, stateFolder(env), steps);
  try {
    await drive(journal, port(env, "effects", effects), signal);
  } finally {
    endSpans();
    endProgress();
  }
}

/** The policy file as it lies in the checkout now. */
export async function checkoutPolicy(root: string): Promise<Policy> {
  const content = await readFile(join(root, POLICY_FILE)).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== "ENOENT") throw error;
  });
  return content ? parsePolicy(content, POLICY_FILE) : Policy.parse({});
}
