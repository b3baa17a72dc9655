import { realpathSync } from "node:fs";
import { relative, resolve } from "node:path";
import { readAll, readBytes } from "../../adapters/files/text.ts";
import { BelayError } from "../../domain/error.ts";
import { POLICY_FILE } from "../../domain/policy.ts";
import type { PathTest, Repository, Revision, Tree } from "../../domain/ports/workspace.ts";

const MAX_PATCH_BYTES = 64 * 2 ** 20;

/** Which change to judge. With none of these, it is the uncommitted work, or else the current branch. */
export interface ChangeOptions {
  /** A git revision. By default HEAD for uncommitted work or a patch, and otherwise where the branch began. */
  base?: string | Revision;
  /** A git revision to judge in place of the working tree. */
  head?: string;
  /** A file that `git apply` takes, or `-` for standard input, to judge in place of the working tree. */
  patch?: string;
}

export interface Trees {
  readonly base: Revision;
  readonly candidate: Tree;
  /** The commit that `head` named. */
  readonly head?: string;
}

/** Changes to paths that match `isIgnored` do not count as uncommitted work. */
export async function chooseTrees(
  repository: Repository,
  { base, head, patch }: ChangeOptions,
  cwd: string,
  isIgnored: PathTest,
): Promise<Trees> {
  if (head !== undefined && patch !== undefined)
    throw new BelayError(
      "usage",
      "usage",
      `--head and --patch cannot be used together (got "${head}" and "${patch}").`,
      "Give one of them.",
    );
  const named = typeof base === "string" ? await repository.resolve(base) : base;
  if (head !== undefined) {
    const { commit, tree } = await repository.resolve(head);
    return { base: named ?? (await repository.forkPoint(commit)), candidate: tree, head: commit };
  }
  const current = await repository.resolve("HEAD");
  if (patch !== undefined) {
    const start = named ?? current;
    return { base: start, candidate: await repository.applyPatch(start.tree, await readPatch(patch, cwd)) };
  }
  const candidate = await repository.workingTree();
  if (named) return { base: named, candidate };
  const changes = await repository.changes(current.tree, candidate);
  const isDirty = changes.some(({ path, before }) => !isIgnored(path) && (path !== POLICY_FILE || before));
  return { base: isDirty ? current : await repository.forkPoint("HEAD"), candidate };
}

/** Returns the candidate with the paths that match `isIgnored` restored to their state in the base. */
export async function withoutIgnored(
  repository: Repository,
  { base, candidate }: Trees,
  isIgnored: PathTest,
): Promise<Tree> {
  const changes = (await repository.changes(base.tree, candidate)).filter(({ path }) => isIgnored(path));
  if (changes.length === 0) return candidate;
  return repository.compose(candidate, new Map(changes.map(({ path, before }) => [path, before ?? null])));
}

/** Returns the path from the repository's root, or undefined for a file outside it or a pipe. */
export function pathInside(repository: Repository, file: string): string | undefined {
  try {
    const path = relative(repository.root, realpathSync(file));
    return path === ".." || path.startsWith("../") ? undefined : path;
  } catch {
    return undefined;
  }
}

function readPatch(patch: string, cwd: string): Promise<Buffer> {
  return patch === "-"
    ? readAll(process.stdin, "standard input", MAX_PATCH_BYTES)
    : readBytes(resolve(cwd, patch), patch, MAX_PATCH_BYTES);
}
