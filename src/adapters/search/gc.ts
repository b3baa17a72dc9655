import { existsSync, readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { indexFolder } from "./sqlite.ts";

/** Removes the indexes that have not been written for `olderThanMs`, and returns the bytes freed. */
export function freeIndexes(stateFolder: string, olderThanMs: number): number {
  const folder = indexFolder(stateFolder);
  let bytes = 0;
  for (const name of existsSync(folder) ? readdirSync(folder) : []) {
    const stats = statSync(join(folder, name), { throwIfNoEntry: false });
    if (!stats || Math.floor(stats.mtimeMs) > Date.now() - olderThanMs) continue;
    rmSync(join(folder, name), { force: true });
    bytes += stats.size;
  }
  return bytes;
}
