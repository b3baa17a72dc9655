import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Tree } from "../../domain/ports/workspace.ts";
import { GENERATED_FILES } from "./generated-files.ts";
import { asLines, fields, lines, terminated } from "./git.ts";
import { usesLfs } from "./lfs.ts";
import { isTreePath } from "./paths.ts";
import { type ObjectStore, writeGitFolder } from "./store.ts";

const STAND_IN = "This file is hidden by Belay's policy.\n";

/** The part of a repository that a sandboxed git may see. */
export interface Excerpt {
  readonly base: Tree;
  /** Newest first. */
  readonly commits: readonly string[];
  /** Commits with a parent that is left out. */
  readonly cut: readonly string[];
  readonly tags: readonly { readonly id: string; readonly name: string }[];
  /** Blobs to leave out. */
  readonly secrets: readonly string[];
  /** Paths of the base that a copy lacks. */
  readonly absent: readonly string[];
  /** Keys of the `core` section, with their values. */
  readonly settings: readonly (readonly [string, string])[];
}

/** Makes an empty folder into a git directory that stands alone. */
export async function writeExcerpt(store: ObjectStore, folder: string, excerpt: Excerpt): Promise<void> {
  const core = excerpt.settings.map(([key, value]) => `${key.replace("core.", "")} = ${value}`);
  writeGitFolder(folder, store.checkout.objectFormat, ["bare = false", ...core]);
  const [standIn] = await Promise.all([writePack(store, folder, excerpt), writeIndex(store, folder, excerpt)]);
  const files = {
    HEAD: excerpt.commits.slice(0, 1),
    shallow: excerpt.cut,
    // With a replacement for each secret, `git log -p` does not stop at the first commit that touched one.
    "packed-refs": [
      ...excerpt.secrets.map((id) => `${standIn} refs/replace/${id}`),
      ...excerpt.tags.map(({ id, name }) => `${id} ${name}`),
    ],
    "info/exclude": GENERATED_FILES,
  };
  for (const [name, rows] of Object.entries(files)) {
    if (rows.length > 0) writeFileSync(join(folder, name), asLines(rows), { flush: true });
  }
}

/** Returns the id of the blob that stands in for secrets, if there are any. */
async function writePack(store: ObjectStore, folder: string, excerpt: Excerpt): Promise<string | undefined> {
  const secrets = new Set(excerpt.secrets);
  const roots = asLines([...excerpt.commits, excerpt.base, ...excerpt.tags.map(({ id }) => id)]);
  const walk = ["rev-list", "--objects", "--no-object-names", "--no-walk", "--missing=allow-any", "--stdin"];
  const shown = lines(await store.git(walk, { input: roots })).filter((id) => !secrets.has(id));
  const standIns =
    secrets.size > 0 ? lines(await store.git(["hash-object", "-w", "--stdin"], { input: STAND_IN })) : [];
  const pack = ["pack-objects", "--quiet", "--window=0", "--compression=1", join(folder, "objects/pack/pack")];
  await store.git(pack, { input: asLines([...shown, ...standIns]) });
  return standIns[0];
}

/** Git is told not to look at hidden files, which would seem deleted, nor at LFS files, which would seem changed. */
async function writeIndex(store: ObjectStore, folder: string, { base, absent }: Excerpt): Promise<void> {
  const call = { index: join(folder, "index"), workTree: folder, config: { "core.fsync": "index" } };
  await store.git(["read-tree", base], call);
  const large = usesLfs(store.checkout) ? fields(await store.git(["ls-files", "-z", ":(attr:filter=lfs)"], call)) : [];
  const input = terminated([...absent, ...large.filter(isTreePath)]);
  if (input !== "") await store.git(["update-index", "--skip-worktree", "-z", "--stdin"], { ...call, input });
}
