import { lstatSync, mkdirSync, rmdirSync, type Stats } from "node:fs";
import { dirname, join } from "node:path";
import { copyTree, isPlainFolder, remove, walk } from "./file-system.ts";
import type { Dependencies } from "./mounted-dependencies.ts";

/** Registers a cleanup step. The steps run in reverse order, after the command has ended. */
export type Defer = (undo: () => void | Promise<void>) => void;

/** Checks that the path is free and has no symlink above it, which on the host could lead out of the copy. */
export function isVacant(copy: string, path: string): boolean {
  return isPlainFolder(copy, dirname(path)) && !tryLstat(copy, path);
}

/**
 * Creates a mount point if needed, and returns whether it is safe to use. Before version 0.12, bubblewrap follows a
 * symlink on the way to a mount point, and creates files wherever that leads on the host.
 */
export function makeMountPoint(copy: string, path: string, defer: Defer): boolean {
  if (!isVacant(copy, path)) return isPlainFolder(copy, path);
  try {
    mkdirSync(join(copy, path));
  } catch {
    return false;
  }
  defer(() => {
    try {
      if (isPlainFolder(copy, path)) rmdirSync(join(copy, path));
    } catch {
      // The command put a folder of its own there.
    }
  });
  return true;
}

/**
 * Copies the files that setup generated into the working copy for one command, so that they never enter a diff. Files
 * that the command changes stay. A mount would discard a build's output, and the checks would run stale code.
 */
export async function copyInSetupOutputs(copy: string, products: readonly Dependencies[], defer: Defer): Promise<void> {
  for (const { source, path } of products.filter(({ path }) => isVacant(copy, path))) {
    // An earlier command may have made the folder unwritable. This command then runs without the file.
    await copyTree(source, join(copy, path)).catch(() => {});
    const original = timestamps(copy, path);
    defer(async () => {
      if (isPlainFolder(copy, dirname(path)) && timestamps(copy, path) === original) await remove(join(copy, path));
    });
  }
}

/** Generated files are backdated, so any write changes a timestamp. Python bytecode is ignored. */
function timestamps(copy: string, path: string): string {
  const inside = isPlainFolder(copy, path) ? [...walk(copy, (at) => !at.endsWith("/__pycache__"), path)] : undefined;
  const files = inside?.flatMap(([at, entry]) => (entry.isDirectory() ? [] : [at])) ?? [path];
  return JSON.stringify(files.map((file) => [file, tryLstat(copy, file)?.mtimeMs]));
}

export function tryLstat(folder: string, path: string): Stats | undefined {
  try {
    return lstatSync(join(folder, path));
  } catch {
    return undefined;
  }
}
