import { systemClock } from "../../adapters/clock.ts";
import { secretsOf } from "../../adapters/model/endpoint.ts";
import { openSearch } from "../../adapters/search/sqlite.ts";
import type { Store } from "../../domain/ports/store.ts";
import type { Repository } from "../../domain/ports/workspace.ts";
import type { Settings } from "../../domain/settings.ts";
import { projectId } from "../../project/project-id.ts";
import { searchBeside } from "../../project/storage.ts";
import { propose } from "../entries.ts";
import type { Knowledge } from "../knowledge.ts";
import { openProject, type Project } from "../project.ts";
import { recall, search } from "../recall.ts";

interface Site {
  readonly repository: Repository;
  readonly stateFolder: string;
  readonly settings: Settings;
}

/** It reads nothing until it is asked, and leaves nothing to close. */
export function openKnowledge(lab: Site, store: Store, env: NodeJS.ProcessEnv = process.env): Knowledge {
  let opened: Promise<Project> | undefined;
  const project = (): Promise<Project> => {
    opened ??= projectAt(lab, store, env);
    return opened;
  };
  return {
    recall: async (task, at, maxBytes) => recall(await project(), task, at, maxBytes),
    search: async (query, at, maxBytes) => search(await project(), query, at, maxBytes),
    propose: async (proposal, at) => propose(await project(), proposal, at),
  };
}

export async function projectAt(site: Site, store: Store, env: NodeJS.ProcessEnv): Promise<Project> {
  const { stateFolder, settings } = site;
  const id = await projectId(site.repository, store, settings.store !== undefined);
  const search = searchBeside(store, id) ?? openSearch(stateFolder, id);
  const secrets = secretsOf(settings, env);
  return openProject({ repository: { ...site.repository, id }, store, search, clock: systemClock, secrets });
}
