import type { Store } from "../domain/ports/store.ts";
import type { Repository } from "../domain/ports/workspace.ts";
import type { Passage } from "./knowledge.ts";

const MAX_COMMITS = 2000;
const MAX_RUNS = 500;
const MAX_MESSAGE_LENGTH = 2000;

/** Trailers such as `Signed-off-by` hold names and addresses, and say nothing about the change. */
const TRAILER = /^(?:[\w-]+-by|cc|change-id): .*$/gim;

/** Passages by commit id or run id. */
export type ProjectHistory = ReadonlyMap<string, Passage>;

/** The messages of the commits up to `commit`, and how the runs in this checkout ended. */
export async function historyOf(repository: Repository, store: Store, commit: string): Promise<ProjectHistory> {
  const [messages, runs] = await Promise.all([repository.log(commit, MAX_COMMITS), store.summaries("", MAX_RUNS)]);
  const past = new Map<string, Passage>();
  for (const [id, message] of messages) {
    const text = message.slice(0, MAX_MESSAGE_LENGTH).replace(TRAILER, "");
    past.set(id, { source: `commit ${id.slice(0, 8)}`, text });
  }
  const titles = new Set<string>();
  for (const { run, title, status, reason, repository: root, audits, ended_at: ended } of runs) {
    if (audits || root !== repository.root || !ended || titles.has(title)) continue;
    titles.add(title);
    // A reason's message may quote a hidden test, so only its code is included.
    const text = `${title}\n[${status}${reason ? `: ${reason.code}` : ""}]`;
    past.set(run, { source: `run ${run.slice(0, 8)}`, text });
  }
  return past;
}
