import { secretsOf } from "../../adapters/model/endpoint.ts";
import { BelayError } from "../../domain/error.ts";
import type { Journal } from "../../kernel/journal.ts";
import { openKnowledge } from "../../memory/api/open-knowledge.ts";
import type { Means } from "../../project/project.ts";
import { type DriveOptions, driveInView, watch } from "../../runs/api/drive.ts";
import type { Underway } from "../../runs/output/progress.ts";
import type { Counsel } from "../agent-context.ts";
import { type Site, siteOf } from "../context.ts";
import { effectsOf } from "../effects.ts";
import type { Change } from "../state.ts";
import { CHANGE_WORDING } from "../wording.ts";
import { unadmitted } from "./admission.ts";
import { reachAgent } from "./agents.ts";

/** The run's site, with its events and its checks reported as progress. */
export function watchedSite(journal: Journal<Change>, lab: Means, options: DriveOptions): Site {
  const progress = watch(journal, CHANGE_WORDING, options);
  return siteOf(journal, { ...lab, progress }, secretsOf(lab.settings, options.env ?? process.env));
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
  await driveInView(journal, effectsOf(site, { model, knowledge, agent }), CHANGE_WORDING, options, steps);
  if (journal.run.ended) await site.discardCopies();
}
