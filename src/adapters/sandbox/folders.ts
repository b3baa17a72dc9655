import { execFile } from "node:child_process";
import { type Dirent, existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, statSync } from "node:fs";
import { lutimes, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { fingerprint } from "../../domain/hash.ts";

const exec = promisify(execFile);

export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder === "/" ? folder : `${folder}/`);
}

/** Nothing, if the folder is missing or closed to us. */
export function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

/** Nothing, likewise: a process may end at any moment, and its files in /proc with it. */
export function readIfThere(file: string): string {
  try {
    return readFileSync(file, "utf8");
  } catch {
    return "";
  }
}

/** Relative paths, parents first. It follows no symlink, and enters only the folders that `enters` accepts. */
export function* walk(top: string, enters = (_path: string) => true, under = ""): Generator<[string, Dirent]> {
  for (const entry of entriesOf(join(top, under))) {
    const path = join(under, entry.name);
    yield [path, entry];
    if (entry.isDirectory() && enters(path)) yield* walk(top, enters, path);
  }
}

/** Whether each part of the path is a folder and no symlink, so that using it from the host stays under `top`. */
export function isPlainFolder(top: string, path: string): boolean {
  try {
    return path === "." || (isPlainFolder(top, dirname(path)) && lstatSync(join(top, path)).isDirectory());
  } catch {
    return false;
  }
}

/** Changes when one of the files does. */
export function stamp(files: readonly string[]): string {
  const marks = files.map((file) => {
    const stats = existsSync(file) ? statSync(file) : undefined;
    return [file, stats?.ino, stats?.size, stats?.mtimeMs];
  });
  return fingerprint(marks);
}

export async function duplicate(source: string, target: string): Promise<void> {
  mkdirSync(dirname(target), { recursive: true });
  await exec("cp", ["-PRp", source, target]);
}

/** The same files under a second name: hard links where the file system allows them. */
export async function mirror(source: string, target: string): Promise<void> {
  await exec("cp", ["-al", source, target]).catch(async () => {
    await remove(target);
    await duplicate(source, target);
  });
}

/** Makes built files older than any source, so that a tool which goes by dates never takes them for fresh. */
export async function backdate(top: string): Promise<void> {
  const longAgo = new Date("2000-01-01");
  await Promise.all([...walk(top)].map(([path]) => lutimes(join(top, path), longAgo, longAgo)));
}

/** Go's module cache, for one, is made of folders that even their owner may not write. */
export async function remove(path: string): Promise<void> {
  await rm(path, { recursive: true, force: true }).catch(async () => {
    await exec("chmod", ["-R", "u+rwX", path]).catch(() => {});
    await exec("rm", ["-rf", path]);
  });
}
