import { type BigIntStats, lstatSync, readlinkSync, rmdirSync } from "node:fs";
import { dirname, join } from "node:path";

const MAX_LINKS = 40;
/** `.git`, in each spelling that NTFS or HFS+ takes for it. */
const GIT_FOLDER = /(^|[/\\])(\.git|git~1)[. ]*([/\\:]|$)/i;
const IGNORED_BY_HFS = /[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]/g;

/** Whether a tree can hold the path and Belay can name it. U+FFFD is what a name that is not UTF-8 decodes to. */
export function isTreePath(path: string): boolean {
  return !/(^|\/)\.{0,2}(\/|$)|[\0\ufffd]/.test(path) && !GIT_FOLDER.test(path.replace(IGNORED_BY_HFS, ""));
}

/** The folders above a path, outermost first, without the root. */
export function parentsOf(path: string): string[] {
  return Array.from(path.matchAll(/\//g), (slash) => path.slice(0, slash.index));
}

/** `lstat`, or undefined for whatever cannot be reached. */
export function statOf(file: string): BigIntStats | undefined {
  try {
    return lstatSync(file, { bigint: true, throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** What lies at exactly this path, reached through real folders alone. */
export function statInside(folder: string, path: string): BigIntStats | undefined {
  const isReachable = parentsOf(path).every((parent) => statOf(join(folder, parent))?.isDirectory());
  return isReachable ? statOf(join(folder, path)) : undefined;
}

/** Git stores regular files and symlinks, and no pipe, socket or device. */
export function isStorable(stats: BigIntStats | undefined): stats is BigIntStats {
  return stats !== undefined && (stats.isFile() || stats.isSymbolicLink());
}

/**
 * Follows symlinks one step at a time, so that nothing outside the folder is even looked at. An absolute link counts
 * as outside, since it means one thing in the sandbox and another on the host.
 */
export function locate(folder: string, path: string): string | undefined {
  if (path.startsWith("/") || path.includes("\0")) return undefined;
  const reached: string[] = [];
  const ahead = path.split("/").reverse();
  let links = 0;
  for (let name = ahead.pop(); name !== undefined; name = ahead.pop()) {
    if (name === "" || name === ".") continue;
    if (name === "..") {
      if (reached.pop() === undefined) return undefined;
      continue;
    }
    const file = join(folder, reached.join("/"), name);
    if (!statOf(file)?.isSymbolicLink()) {
      reached.push(name);
      continue;
    }
    const target = readlinkSync(file);
    if (target.startsWith("/") || ++links > MAX_LINKS) return undefined;
    ahead.push(...target.split("/").reverse());
  }
  return reached.join("/");
}

/** Removes the folders above a removed file for as long as they are empty, as git does. */
export function pruneParents(folder: string, path: string): void {
  if (!statInside(folder, dirname(path))?.isDirectory()) return;
  try {
    for (const parent of parentsOf(path).reverse()) rmdirSync(join(folder, parent));
  } catch {
    // The first folder that still holds something ends it.
  }
}
