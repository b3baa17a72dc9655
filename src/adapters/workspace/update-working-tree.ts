import { chmodSync, closeSync, cpSync, fsyncSync, mkdirSync, openSync, readdirSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { BelayError } from "../../domain/error.ts";
import type { Tree } from "../../domain/ports/workspace.ts";
import { changes, type TreeDifference } from "./diffs.ts";
import { erase, isAbandoned, processFolder } from "./folders.ts";
import type { ObjectStore } from "./object-store.ts";
import { isStorable, pruneParents, statInside, statOf } from "./paths.ts";
import { unappliedDifferences } from "./unapplied-differences.ts";
import { unpack } from "./unpack.ts";

const STAGING = ".belay-apply-";

/**
 * New files are staged inside the checkout, on the same file system, and each is renamed into place. After a crash
 * every file is whole, in its old or new version, and a second call finishes the rest.
 */
export async function updateWorkingTree(store: ObjectStore, from: Tree, to: Tree): Promise<void> {
  const { root } = store.checkout;
  const leftovers = readdirSync(root).filter((name) => name.startsWith(STAGING) && isAbandoned(name));
  for (const name of leftovers) await erase(join(root, name));
  const pending = await unappliedDifferences(store, await changes(store, from, to));
  if (pending.length === 0) return;
  let staging: string | undefined;
  try {
    staging = processFolder(root, STAGING);
    mkdirSync(join(staging, "new"));
    const written = pending.filter(({ after }) => after).map(({ path }) => path);
    await unpack(store, to, written, join(staging, "new"));
    for (const path of written) sync(join(staging, "new", path));
    swap(root, staging, [...pending.filter(({ after }) => !after), ...pending.filter(({ after }) => after)]);
  } catch (error) {
    if (!(error instanceof Error && "syscall" in error)) throw error;
    const message = `Your files could not be written, and are as they were: ${error.message}`;
    throw new BelayError("failed", "apply_failed", message, "Fix the permissions or free some space, then try again.");
  } finally {
    if (staging) await erase(staging);
  }
}

/** This is synchronous, so that no signal handler can end the process halfway. */
function swap(root: string, staging: string, steps: readonly TreeDifference[]): void {
  const undo: (() => void)[] = [];
  try {
    for (const [number, { path, after }] of steps.entries()) {
      const [file, fresh, saved] = [join(root, path), join(staging, "new", path), join(staging, String(number))];
      const old = statInside(root, path);
      if (isStorable(old)) cpSync(file, saved, { verbatimSymlinks: true, preserveTimestamps: true });
      if (after) {
        if (old?.isFile()) keepPermissions(Number(old.mode), fresh);
        if (old?.isDirectory()) rmSync(file, { recursive: true });
        mkdirSync(dirname(file), { recursive: true });
        renameSync(fresh, file);
      } else rmSync(file);
      undo.push(() => {
        mkdirSync(dirname(file), { recursive: true });
        if (isStorable(old)) return renameSync(saved, file);
        rmSync(file);
        pruneParents(root, path);
      });
    }
  } catch (error) {
    for (const step of undo.reverse()) step();
    throw error;
  }
  for (const { path, after } of steps) if (!after) pruneParents(root, path);
}

/** A file that is renamed before it is synced can be empty after a power cut. */
function sync(file: string): void {
  if (!statOf(file)?.isFile()) return;
  const descriptor = openSync(file, "r");
  fsyncSync(descriptor);
  closeSync(descriptor);
}

/** Git knows only whether a file is executable; who may read and write it is the user's choice. */
function keepPermissions(oldMode: number, file: string): void {
  const stats = statOf(file);
  if (stats?.isFile()) chmodSync(file, (oldMode & 0o666) | (stats.mode & 0o100n ? (oldMode & 0o444) >> 2 : 0));
}
