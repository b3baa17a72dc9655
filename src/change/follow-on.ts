import type { Lab } from "../domain/ports/project.ts";
import { Journal } from "../kernel/journal.ts";
import { siteOf } from "./context.ts";
import type { Change } from "./state.ts";

/** Once the run that this one comes after has ended, its candidate is this one's base, or its failure this one's end. */
export async function followOn(journal: Journal<Change>, lab: Lab): Promise<void> {
  const on = journal.run.ticket?.after;
  if (on === undefined || journal.state.isBased || journal.run.ended) return;
  const earlier = await Journal.open(journal.keeping, on);
  const status = earlier.run.ended?.status;
  if (status === undefined) return;
  if (status !== "succeeded") {
    const message = `It comes after "${earlier.run.started.title}", which is ${status}.`;
    const next = `Mend that one with belay revise ${on.slice(0, 8)}, then queue this task again with --after and the new run.`;
    return void journal.record({ type: "ended", status: "blocked", reason: { code: "after_failed", message, next } });
  }
  const { commit } = earlier.state.grant.base;
  const tree = await siteOf(earlier, lab, []).copy.rebuild();
  const patch = await lab.repository.patch((await lab.repository.resolve(commit)).tree, tree);
  journal.record({ type: "based", on, base: { commit, tree, patch: journal.artifacts.put(patch) } });
}
