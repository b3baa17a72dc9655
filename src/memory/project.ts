import type { Clock } from "../domain/ports/clock.ts";
import type { Search } from "../domain/ports/search.ts";
import type { Store } from "../domain/ports/store.ts";
import type { Repository, Tree } from "../domain/ports/workspace.ts";
import { openStream } from "../domain/stream.ts";
import { type Documents, documentsIn } from "./documents.ts";
import type { Viewpoint } from "./knowledge.ts";
import { LEDGER, type MemoryLedger } from "./ledger.ts";
import { type Past, pastOf } from "./past.ts";
import type { RepositoryView } from "./view.ts";

/** All that memory and retrieval need of the world. */
interface MemorySourcePorts {
  readonly repository: Repository;
  readonly store: Store;
  readonly search: Search;
  readonly clock: Clock;
  /** Values to keep out of memory and the index, besides what plainly is a credential. */
  readonly secrets: readonly string[];
}

/** What is known of one repository. Nothing is read until it is asked for, and git is asked once for each revision. */
export interface MemorySources extends MemorySourcePorts {
  readonly ledger: MemoryLedger;
  view(at: Viewpoint): Promise<RepositoryView>;
  documents(tree: Tree): Promise<Documents>;
  past(commit: string): Promise<Past>;
}

export function openMemorySources(means: MemorySourcePorts): MemorySources {
  const { repository, store } = means;
  const list = keepingLast((tree) => repository.list(tree));
  return {
    ...means,
    ledger: openStream(LEDGER, `memory/${repository.id}`, means),
    view: async (at) => ({ ...at, repository, entries: await list(at.tree) }),
    documents: keepingLast(async (tree) => documentsIn(repository, await list(tree))),
    past: keepingLast((commit) => pastOf(repository, store, commit)),
  };
}

function keepingLast<T>(work: (id: string) => Promise<T>): (id: string) => Promise<T> {
  let last: { id: string; result: T } | undefined;
  return async (id) => {
    const known = last?.id === id ? last : { id, result: await work(id) };
    last = known;
    return known.result;
  };
}
