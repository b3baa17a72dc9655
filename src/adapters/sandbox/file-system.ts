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

/** A missing or unreadable folder counts as empty. */
export function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

/** A missing or unreadable file counts as empty. A process's files in /proc can vanish at any moment. */
export function readIfThere(file: string): string {
  try {
    return readFileSync(file, "utf8");
  } catch {
    return "";
  }
}

/** Yields relative paths, parents first. It follows no symlink, and enters only folders that `enters` accepts. */
export function* walk(top: string, enters = (_path: string) => true, under = ""): Generator<[string, Dirent]> {
  for (const entry of entriesOf(join(top, under))) {
    const path = join(under, entry.name);
    yield [path, entry];
    if (entry.isDirectory() && enters(path)) yield* walk(top, enters, path);
  }
}

/** Checks that each part of the path is a real folder, so that no symlink can lead out of `top`. */
export function isPlainFolder(top: string, path: string): boolean {
  try {
    return path === "." || (isPlainFolder(top, dirname(path)) && lstatSync(join(top, path)).isDirectory());
  } catch {
    return false;
  }
}

/** Returns a hash that changes when any of the files does. */
export function filesFingerprint(files: readonly string[]): string {
  const marks = files.map((file) => {
    const stats = existsSync(file) ? statSync(file) : undefined;
    return [file, stats?.ino, stats?.size, stats?.mtimeMs];
  });
  return fingerprint(marks);
}

export async function copyTree(source: string, target: string): Promise<void> {
  mkdirSync(dirname(target), { recursive: true });
  await exec("cp", ["-PRp", source, target]);
}

/** Copies a folder with hard links where the file system allows them. */
export async function hardLinkTree(source: string, target: string): Promise<void> {
  await exec("cp", ["-al", source, target]).catch(async () => {
    await remove(target);
    await copyTree(source, target);
  });
}

/** Makes built files older than any source, so that tools which compare timestamps always rebuild them. */
export async function backdate(top: string): Promise<void> {
  const longAgo = new Date("2000-01-01");
  await Promise.all([...walk(top)].map(([path]) => lutimes(join(top, path), longAgo, longAgo)));
}

/** Also removes read-only folders, such as those of Go's module cache. */
export async function remove(path: string): Promise<void> {
  await rm(path, { recursive: true, force: true }).catch(async () => {
    await exec("chmod", ["-R", "u+rwX", path]).catch(() => {});
    await exec("rm", ["-rf", path]);
  });
}
