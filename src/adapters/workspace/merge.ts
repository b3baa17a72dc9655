import { BelayError } from "../../domain/error.ts";
import type { Merge, Tree } from "../../domain/ports/workspace.ts";
import { fields, outputOf } from "./git.ts";
import type { ObjectStore } from "./object-store.ts";

const USAGE_ERROR = 129;
const IDENTITY = { "user.name": "Belay", "user.email": "belay@localhost" };

export async function merge(store: ObjectStore, base: Tree, ours: Tree, theirs: Tree): Promise<Merge> {
  if (ours === base || ours === theirs) return { tree: theirs };
  if (theirs === base) return { tree: ours };
  // Before git 2.40, `merge-tree` takes only commits and finds their base by itself.
  const commit = async (...args: string[]): Promise<string> =>
    (await store.git(["commit-tree", "-m", "merge", ...args], { config: IDENTITY })).toString().trim();
  const parent = await commit(base);
  const sides = await Promise.all([ours, theirs].map((tree) => commit("-p", parent, tree)));
  const merged = await store.tryGit(["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ...sides]);
  if (merged.code === USAGE_ERROR) {
    throw new BelayError("blocked", "git_too_old", "This git cannot merge trees.", "Install git 2.38 or later.");
  }
  const isConflict = merged.code === 1 && merged.output.length > 0;
  const [tree = "", ...paths] = fields(isConflict ? merged.output : outputOf(merged));
  if (!isConflict) return { tree };
  // A file in the way of a folder is listed as `path~commit`.
  const aside = new RegExp(`~(${sides.join("|")})$`);
  return { conflicts: [...new Set(paths.map((path) => path.replace(aside, "")))] };
}
