import { systemClock } from "../../adapters/clock.ts";
import { secretsOf } from "../../adapters/model/endpoint.ts";
import { openSearch } from "../../adapters/search/sqlite.ts";
import type { Store } from "../../domain/ports/store.ts";
import type { Repository } from "../../domain/ports/workspace.ts";
import type { Settings } from "../../domain/settings.ts";
import { projectId } from "../../project/project-id.ts";
import { searchBeside } from "../../project/storage.ts";
import type { Knowledge } from "../knowledge.ts";
import { recall, search } from "../recall.ts";
import { type MemorySources, openMemorySources } from "../sources.ts";
import { propose } from "../write-records.ts";

interface MemoryDeps {
  readonly repository: Repository;
  readonly stateFolder: string;
  readonly settings: Settings;
}

/** Opens the project's memory lazily. There is nothing to close. */
export function openKnowledge(deps: MemoryDeps, store: Store, env: NodeJS.ProcessEnv = process.env): Knowledge {
  let opened: Promise<MemorySources> | undefined;
  const sources = (): Promise<MemorySources> => {
    opened ??= memorySourcesAt(deps, store, env);
    return opened;
  };
  return {
    recall: async (task, at, maxBytes) => recall(await sources(), task, at, maxBytes),
    search: async (query, at, maxBytes) => search(await sources(), query, at, maxBytes),
    propose: async (proposal, at) => propose(await sources(), proposal, at),
  };
}

export async function memorySourcesAt(deps: MemoryDeps, store: Store, env: NodeJS.ProcessEnv): Promise<MemorySources> {
  const { stateFolder, settings } = deps;
  const id = await projectId(deps.repository, store, settings.store !== undefined);
  const search = searchBeside(store, id) ?? openSearch(stateFolder, id);
  const secrets = secretsOf(settings, env);
  return openMemorySources({ repository: { ...deps.repository, id }, store, search, clock: systemClock, secrets });
}
