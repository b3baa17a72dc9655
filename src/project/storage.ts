import { readSettings, stateFolder } from "../adapters/files/settings.ts";
import { fileLocks } from "../adapters/store/locks.ts";
import { openStore } from "../adapters/store/sqlite.ts";
import type { Search } from "../domain/ports/search.ts";
import type { CopyableStore, Ownership, Store } from "../domain/ports/store.ts";
import type { Place } from "./project.ts";

export interface Storage {
  /** This is a folder, or an address without its password. */
  readonly name: string;
  readonly store: CopyableStore;
  readonly ownership: Ownership;
  close(): Promise<void>;
}

const searches = new WeakMap<Store, (repository: string) => Search>();

/** Opens the store that the user's settings name. */
export async function openStorage(place: Place): Promise<Storage> {
  const { env = process.env } = place;
  const { store } = await readSettings(env);
  return store === undefined ? localStorage(stateFolder(env)) : sharedStorage(store, place);
}

export function localStorage(folder: string): Storage {
  const store = openStore(folder);
  return { name: folder, store, ownership: fileLocks(folder), close: async () => store.close() };
}

export async function sharedStorage(address: string, { env = process.env, signal }: Place = {}): Promise<Storage> {
  const [{ openServer: reachServer }, { migrate }, { storeOn }, { ownersOn }, { searchOn }] = await Promise.all([
    import("../adapters/store/postgres/connection.ts"),
    import("../adapters/store/postgres/migrations.ts"),
    import("../adapters/store/postgres/store.ts"),
    import("../adapters/store/postgres/locks.ts"),
    import("../adapters/search/postgres.ts"),
  ]);
  const server = reachServer(address, env, signal);
  const [store, ownership] = [storeOn(server), ownersOn(server)];
  const close = (): Promise<void> => ownership.close().then(server.close);
  await migrate(server).catch(async (error: unknown) => {
    await close();
    throw error;
  });
  searches.set(store, (repository) => searchOn(server, repository));
  return { name: server.name, store, ownership, close };
}

/** Returns the search index in a shared store. A local store has none, as its index is a separate file. */
export function searchBeside(store: Store, repository: string): Search | undefined {
  return searches.get(store)?.(repository);
}
