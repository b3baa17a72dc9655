import { existsSync, mkdirSync, mkdtempSync, utimesSync } from "node:fs";
import { rename } from "node:fs/promises";
import { dirname, join } from "node:path";

/** Each holds entries that `gc` frees one by one, by the time of their last use. */
export const CACHE_DIRS = ["commands", "installs", "caches"] as const;

export function cacheDir(stateFolder: string, name: (typeof CACHE_DIRS)[number]): string {
  return join(stateFolder, "sandbox", name);
}

/** Named for this process, so that `gc` can tell the leavings of a crash from work in hand. */
export function workFolder(stateFolder: string): string {
  const commands = cacheDir(stateFolder, "commands");
  mkdirSync(commands, { recursive: true, mode: 0o700 });
  return mkdtempSync(join(commands, `${process.pid}-`));
}

export function markUsed(entry: string): void {
  const now = new Date();
  utimesSync(entry, now, now);
}

/** Gives a finished folder its name in one step. If another process was first, its folder stands. */
export async function publish(draft: string, entry: string): Promise<void> {
  mkdirSync(dirname(entry), { recursive: true, mode: 0o700 });
  await rename(draft, entry).catch((error) => {
    if (!existsSync(entry)) throw error;
  });
}
