import { chmodSync, constants, copyFileSync, existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Checkout } from "./checkout.ts";
import { statOf } from "./paths.ts";

const POINTER = /^version https:\/\/git-lfs\.github\.com\/spec\/v1\noid sha256:([0-9a-f]{64})\nsize \d+\n$/;
const MAX_POINTER_BYTES = 150;

/** Returns the text that git stores in place of an LFS file. */
export function pointerTo(sha256: string, size: bigint): string {
  return `version https://git-lfs.github.com/spec/v1\noid sha256:${sha256}\nsize ${size}\n`;
}

export function usesLfs(checkout: Checkout): boolean {
  return existsSync(objectsOf(checkout));
}

function objectsOf({ gitFolder, settings }: Checkout): string {
  return resolve(gitFolder, settings.get("lfs.storage") ?? "lfs", "objects");
}

/** Puts the real content in place of each pointer whose object the user has fetched. */
export function fillPointers(checkout: Checkout, folder: string, paths: readonly string[]): void {
  if (!usesLfs(checkout)) return;
  const objects = objectsOf(checkout);
  for (const file of paths.map((path) => join(folder, path))) {
    const stats = statOf(file);
    if (!stats?.isFile() || stats.size > MAX_POINTER_BYTES) continue;
    const id = POINTER.exec(readFileSync(file, "latin1"))?.[1];
    const object = id && join(objects, id.slice(0, 2), id.slice(2, 4), id);
    if (!object || !existsSync(object)) continue;
    copyFileSync(object, file, constants.COPYFILE_FICLONE);
    chmodSync(file, Number(stats.mode));
  }
}
