import { readdirSync } from "node:fs";
import { join } from "node:path";
import { BelayError } from "../../domain/error.ts";
import type { TreeEntry } from "../../domain/ports/workspace.ts";
import type { TreeDifference } from "./diffs.ts";
import { fields, outputOf } from "./git.ts";
import { isStorable, isTreePath, parentsOf, statInside, statOf } from "./paths.ts";
import type { ObjectStore } from "./store.ts";
import { SUBMODULE, sameEntry } from "./trees.ts";
import { takeInCheckout } from "./working-tree.ts";

const MAX_NAMED = 10;
const REFUSALS = {
  cannot_apply: [
    "Belay writes no submodule and no name that git reserves",
    "Pass `belay diff` to `git apply --index`.",
  ],
  sparse_checkout: ["your sparse checkout lacks files to delete", "Bring them in with `git sparse-checkout add`."],
  working_tree_moved: ["your checkout has changes of its own", "Set those changes aside, then try again."],
} as const;

/** The differences that the user's checkout has yet to take. Throws unless it can take them all and lose nothing. */
export async function pendingAmong(
  store: ObjectStore,
  differences: readonly TreeDifference[],
): Promise<TreeDifference[]> {
  const { root } = store.checkout;
  refuse("cannot_apply", differences, ({ path, before, after }) => {
    return !isTreePath(path) || before?.mode === SUBMODULE || after?.mode === SUBMODULE;
  });
  const [done, sparse] = await Promise.all([alreadyAs(store, differences, "after"), outsideSparseCheckout(store)]);
  const isLeftOut = (path: string): boolean => sparse.has(path) && !statInside(root, path);
  refuse("sparse_checkout", differences, ({ path, after }) => !after && isLeftOut(path));

  const pending = differences.filter((each) => !done.has(each));
  const untouched = await alreadyAs(store, pending, "before");
  const leaving = new Set(pending.filter(({ after }) => !after).map(({ path }) => path));
  refuse("working_tree_moved", pending, (each) => {
    return !(untouched.has(each) || isLeftOut(each.path)) || isObstructed(root, each.path, leaving);
  });
  return pending;
}

function refuse(
  code: keyof typeof REFUSALS,
  among: readonly TreeDifference[],
  test: (each: TreeDifference) => boolean,
): void {
  const paths = among.filter(test).map(({ path }) => path);
  if (paths.length === 0) return;
  const [why, next] = REFUSALS[code];
  const rest = paths.length > MAX_NAMED ? ` and ${paths.length - MAX_NAMED} more` : "";
  const message = `Nothing was changed, because ${why}: ${paths.slice(0, MAX_NAMED).join(", ")}${rest}.`;
  throw new BelayError("failed", code, message, next);
}

async function alreadyAs(
  store: ObjectStore,
  among: readonly TreeDifference[],
  side: "before" | "after",
): Promise<Set<TreeDifference>> {
  const present = among.map(({ path }) => path).filter((path) => isStorable(statInside(store.checkout.root, path)));
  const expected = among.flatMap((each): [string, TreeEntry][] => (each[side] ? [[each.path, each[side]]] : []));
  const found = await takeInCheckout(store, present, new Map(expected));
  return new Set(among.filter((each) => sameEntry(found.get(each.path), each[side])));
}

async function outsideSparseCheckout({ checkout }: ObjectStore): Promise<Set<string>> {
  const tagged = fields(outputOf(await checkout.ask(["ls-files", "-t", "-z"])));
  return new Set(tagged.filter((record) => record.startsWith("S ")).map((record) => record.slice(2)));
}

/** Whether writing the file would go through a symlink, or cost something that is not about to be removed anyway. */
function isObstructed(root: string, path: string, leaving: ReadonlySet<string>): boolean {
  const above = parentsOf(path).find((parent) => !statOf(join(root, parent))?.isDirectory());
  if (above !== undefined) return statOf(join(root, above)) !== undefined && !leaving.has(above);
  const stays = (inner: string): boolean =>
    statOf(join(root, inner))?.isDirectory()
      ? readdirSync(join(root, inner)).some((name) => stays(`${inner}/${name}`))
      : !leaving.has(inner);
  const stats = statOf(join(root, path));
  return stats !== undefined && !isStorable(stats) && stays(path);
}
