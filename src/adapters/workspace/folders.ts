import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { statOf } from "./paths.ts";

const NAMED = "named-";
const run = promisify(execFile);

/** One of the workspace's own folders in the state folder, made if need be. */
export function area(stateFolder: string, name: "copies" | "objects" | "histories"): string {
  const folder = join(stateFolder, name);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  return realpathSync(folder);
}

export function namedFolder(stateFolder: string, name: string): string {
  return join(area(stateFolder, "copies"), NAMED + encodeURIComponent(name));
}

/** Its name starts as the copy's does, so `gc` keeps or frees the two together. */
export function sessionsBeside(copy: string): string {
  return `${copy}-sessions`;
}

export function nameOf(folderName: string): string | undefined {
  return folderName.startsWith(NAMED) ? decodeURIComponent(folderName.slice(NAMED.length)) : undefined;
}

/** A new, empty folder whose name says which process it belongs to. */
export function ownFolder(parent: string, prefix = ""): string {
  return mkdtempSync(join(parent, `${prefix}pid${process.pid}-`));
}

export function isAbandoned(folderName: string): boolean {
  const pid = Number(/pid(\d+)-\w{6}$/.exec(folderName)?.[1] ?? 0);
  if (pid === 0) return false;
  try {
    process.kill(pid, 0);
    return false;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ESRCH";
  }
}

export async function withScratch<T>(stateFolder: string, work: (folder: string) => Promise<T>): Promise<T> {
  const folder = ownFolder(area(stateFolder, "copies"));
  try {
    return await work(folder);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/**
 * Removes whatever a command may have made, and follows no symlink. `fs.rm` stops at a path longer than the system
 * allows, and at a folder that its owner cannot write, such as Go leaves.
 */
export async function erase(path: string): Promise<void> {
  if (!statOf(path)?.isDirectory()) return rm(path, { force: true });
  await run("rm", ["-rf", path]).catch(async () => {
    await run("chmod", ["-R", "u+rwX", path]).catch(() => {});
    await run("rm", ["-rf", path]);
  });
}
