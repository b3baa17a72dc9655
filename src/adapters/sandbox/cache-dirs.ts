import { existsSync, mkdirSync, mkdtempSync, utimesSync } from "node:fs";
import { rename } from "node:fs/promises";
import { dirname, join } from "node:path";

/** `belay gc` frees the entries of these folders one by one, by the time of their last use. */
export const CACHE_DIRS = ["commands", "installs", "caches"] as const;

export function cacheDir(stateFolder: string, name: (typeof CACHE_DIRS)[number]): string {
  return join(stateFolder, "sandbox", name);
}

/** The name starts with the process id, so that `belay gc` can tell whether the folder is still in use. */
export function workFolder(stateFolder: string): string {
  const commands = cacheDir(stateFolder, "commands");
  mkdirSync(commands, { recursive: true, mode: 0o700 });
  return mkdtempSync(join(commands, `${process.pid}-`));
}

export function markUsed(entry: string): void {
  const now = new Date();
  utimesSync(entry, now, now);
}

/** Renames a finished folder into place atomically. If another process got there first, its folder is kept. */
export async function moveIntoCache(draft: string, entry: string): Promise<void> {
  mkdirSync(dirname(entry), { recursive: true, mode: 0o700 });
  await rename(draft, entry).catch((error) => {
    if (!existsSync(entry)) throw error;
  });
}
