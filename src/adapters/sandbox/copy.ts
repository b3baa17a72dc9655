import { lstatSync, mkdirSync, rmdirSync, type Stats } from "node:fs";
import { dirname, join } from "node:path";
import { duplicate, isPlainFolder, remove, walk } from "./folders.ts";
import type { Dependencies } from "./mounted-dependencies.ts";

/** Registers a step that undoes another. They run in reverse order, once the command is dead. */
export type Defer = (undo: () => void | Promise<void>) => void;

/** Earlier commands may have left a symlink anywhere in a copy, and from the host it would lead out of it. */
export function isVacant(copy: string, path: string): boolean {
  return isPlainFolder(copy, dirname(path)) && !lookAt(copy, path);
}

/**
 * Whether a folder may be mounted at the path, which this makes if need be. Before version 0.12, bubblewrap follows
 * a symlink on the way to a mount point, and makes files wherever that leads on the host.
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
 * Puts what setup generated into the copy for one command, so that it never enters a diff. What the command changes
 * stays: were it mounted instead, a build's output would be thrown away, and the checks would run setup's old one.
 */
export async function lendProducts(copy: string, products: readonly Dependencies[], defer: Defer): Promise<void> {
  for (const { source, path } of products.filter(({ path }) => isVacant(copy, path))) {
    // An earlier command may have closed the folder, and this one then does without.
    await duplicate(source, join(copy, path)).catch(() => {});
    const lent = state(copy, path);
    defer(async () => {
      if (isPlainFolder(copy, dirname(path)) && state(copy, path) === lent) await remove(join(copy, path));
    });
  }
}

/** Products are backdated, so any write shows in a date. Bytecode beside them is no change. */
function state(copy: string, path: string): string {
  const inside = isPlainFolder(copy, path) ? [...walk(copy, (at) => !at.endsWith("/__pycache__"), path)] : undefined;
  const files = inside?.flatMap(([at, entry]) => (entry.isDirectory() ? [] : [at])) ?? [path];
  return JSON.stringify(files.map((file) => [file, lookAt(copy, file)?.mtimeMs]));
}

function lookAt(copy: string, path: string): Stats | undefined {
  try {
    return lstatSync(join(copy, path));
  } catch {
    return undefined;
  }
}
