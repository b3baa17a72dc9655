import { lstatSync } from "node:fs";
import { rename } from "node:fs/promises";
import { basename, join } from "node:path";
import { CACHE_DIRS, cacheDir, workFolder } from "./cache-dirs.ts";
import { entriesOf, remove, walk } from "./file-system.ts";
import { tryLstat } from "./mount-points.ts";

/** Deletes installs and caches unused for `olderThanMs`, and dead processes' folders. Returns the bytes freed. */
export async function freeSandboxData(stateFolder: string, olderThanMs: number): Promise<number> {
  const stale = CACHE_DIRS.flatMap((name) => {
    const folder = cacheDir(stateFolder, name);
    const isStale = (entry: string): boolean =>
      name === "commands"
        ? !isAlive(Number.parseInt(entry, 10))
        : (lstatSync(join(folder, entry), { throwIfNoEntry: false })?.mtimeMs ?? 0) < Date.now() - olderThanMs + 1;
    return entriesOf(folder).flatMap((entry) => (isStale(entry.name) ? join(folder, entry.name) : []));
  });
  if (stale.length === 0) return 0;

  // Move before deleting, so that a crash leaves no partial install in place. Another `gc` may move an entry first.
  const trash = workFolder(stateFolder);
  for (const entry of stale) await rename(entry, join(trash, basename(entry))).catch(() => {});
  let bytes = 0;
  for (const [path, entry] of walk(trash)) if (entry.isFile()) bytes += ownBytes(trash, path);
  await remove(trash);
  return bytes;
}

/** Deleting a file that has another hard link frees nothing. */
function ownBytes(folder: string, path: string): number {
  const stats = tryLstat(folder, path);
  return stats?.nlink === 1 ? stats.size : 0;
}

function isAlive(pid: number): boolean {
  try {
    return pid > 0 && process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}
