import { lstatSync } from "node:fs";
import { rename } from "node:fs/promises";
import { basename, join } from "node:path";
import { CACHE_DIRS, cacheDir, workFolder } from "./cache-dirs.ts";
import { entriesOf, remove, walk } from "./folders.ts";

/** Frees the installs and caches that no command has used for so long, and what dead processes left. */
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

  // Moved first, so that a crash leaves no half of an install under its name. Another `gc` may have been quicker.
  const bin = workFolder(stateFolder);
  for (const entry of stale) await rename(entry, join(bin, basename(entry))).catch(() => {});
  let bytes = 0;
  for (const [path, entry] of walk(bin)) if (entry.isFile()) bytes += ownBytes(join(bin, path));
  await remove(bin);
  return bytes;
}

/** A file with another name elsewhere frees nothing. */
function ownBytes(file: string): number {
  try {
    const { size, nlink } = lstatSync(file);
    return nlink === 1 ? size : 0;
  } catch {
    return 0;
  }
}

function isAlive(pid: number): boolean {
  try {
    return pid > 0 && process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}
