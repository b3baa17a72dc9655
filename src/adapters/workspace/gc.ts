import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { erase, isAbandoned, nameOf, stateSubfolder } from "./folders.ts";
import { unusedHistories } from "./history.ts";
import { statOf } from "./paths.ts";

/** Removes named copies that `keep` rejects, dead processes' folders and unused histories. Returns the bytes freed. */
export async function freeCopies(stateFolder: string, keep: (name: string) => boolean): Promise<number> {
  if (!existsSync(stateFolder)) return 0;
  const copies = stateSubfolder(stateFolder, "copies");
  const unwanted = readdirSync(copies).filter((folderName) => {
    const name = nameOf(folderName);
    return name === undefined ? isAbandoned(folderName) : !keep(name);
  });
  let bytes = 0;
  for (const folder of [...unwanted.map((name) => join(copies, name)), ...unusedHistories(stateFolder)]) {
    bytes += sizeOf(folder);
    await erase(folder);
  }
  return bytes;
}

function sizeOf(path: string): number {
  const stats = statOf(path);
  if (!stats?.isDirectory()) return Number(stats?.size ?? 0);
  const names = stats.mode & 0o400n ? readdirSync(path) : [];
  return names.reduce((bytes, name) => bytes + sizeOf(join(path, name)), 0);
}
