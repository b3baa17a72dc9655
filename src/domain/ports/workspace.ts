/** The id of a git tree. */
export type Tree = string;

/** Paths are relative to the repository's root, with forward slashes. */
export type PathTest = (path: string) => boolean;

export interface TreeEntry {
  /** 100644, 100755, 120000 (a symlink) or 160000 (a submodule). */
  readonly mode: string;
  readonly id: string;
}

/** One path that two trees hold differently. A rename is a deletion and an addition. */
export interface FileChange {
  readonly path: string;
  readonly before?: TreeEntry;
  readonly after?: TreeEntry;
  readonly binary: boolean;
  readonly addedLines: number;
  readonly removedLines: number;
}

/** A run of changed lines, with no context. Lines count from 1; a count of 0 means "after that line". */
export interface Hunk {
  readonly beforeStart: number;
  readonly beforeCount: number;
  readonly afterStart: number;
  readonly afterCount: number;
}

export interface Revision {
  readonly commit: string;
  readonly tree: Tree;
}

export interface CommitDraft {
  readonly tree: Tree;
  readonly message: string;
}

export type Merge = { readonly tree: Tree } | { readonly conflicts: readonly string[] };

/**
 * A user's repository, seen through an object store of Belay's own. Only `updateWorkingTree` writes to the checkout,
 * and only `branch` to its git directory. What a person can mend throws a `BelayError`.
 */
export interface Repository {
  /** The real, absolute path of the checkout. */
  readonly root: string;
  /** From the root to the folder that it was opened in: empty, or ending in a slash. */
  readonly prefix: string;
  /** The same for all its linked worktrees. */
  readonly id: string;

  resolve(ref: string): Promise<Revision>;
  /** Where `ref` left the default branch. */
  forkPoint(ref: string): Promise<Revision>;
  /** The commit that HEAD's history begins with, and so the same in every clone. A shallow clone has none. */
  firstCommit(): Promise<string | undefined>;
  /** The messages of `commit` and its ancestors by commit, the newest first, without merges. */
  log(commit: string, maxCommits: number): Promise<ReadonlyMap<string, string>>;
  /**
   * The checkout as it stands, with untracked files and without ignored ones. Env files for tests, and what `skip`
   * names, stay as in HEAD.
   */
  workingTree(skip?: PathTest): Promise<Tree>;
  /** The paths that match and differ from HEAD in the checkout, ignored ones too. Ignored folders are not entered. */
  uncommitted(among: PathTest): Promise<readonly string[]>;
  /** Every file of a folder anywhere, as a tree. */
  importFolder(folder: string): Promise<Tree>;

  has(tree: Tree): Promise<boolean>;
  list(tree: Tree): Promise<ReadonlyMap<string, TreeEntry>>;
  /** The files among `paths` that the tree holds. */
  read(tree: Tree, paths: readonly string[]): Promise<ReadonlyMap<string, Buffer>>;
  /** In bytes, by the id of an entry. What the repository does not hold is left out. */
  sizes(ids: readonly string[]): Promise<ReadonlyMap<string, number>>;
  changes(from: Tree, to: Tree): Promise<readonly FileChange[]>;
  /** By path, for text files. */
  hunks(from: Tree, to: Tree): Promise<ReadonlyMap<string, readonly Hunk[]>>;
  /** A byte-exact patch, binary files included, that `git apply` and `applyPatch` take. */
  patch(from: Tree, to: Tree): Promise<Buffer>;

  applyPatch(tree: Tree, patch: Uint8Array): Promise<Tree>;
  /** The tree with each path set to an entry, set to content (keeping its mode), or removed. */
  compose(tree: Tree, edits: ReadonlyMap<string, TreeEntry | Uint8Array | null>): Promise<Tree>;
  merge(base: Tree, ours: Tree, theirs: Tree): Promise<Merge>;

  /**
   * A disposable copy of the tree. `hidden` files are not in it, yet stay in its snapshots. A copy with a `name`
   * outlives the process: asked for again, it is brought to `tree` from whatever state it was left in.
   */
  checkout(tree: Tree, options: { readonly hidden: PathTest; readonly name?: string }): Promise<Workspace>;
  /** A git directory that shows a sandboxed `git` the history up to `commit`, with `base` staged and nothing hidden. */
  history(commit: string, base: Tree, hidden: PathTest): Promise<string>;
  /** A commit of `tree` less its hidden files, on top of `parent`, that only Belay holds; or `parent` if it is that. */
  commitVisible(parent: string, tree: Tree, hidden: PathTest): Promise<Revision>;

  /** Takes the checkout's files from one tree to the other: all of them or none. Safe to repeat after a crash. */
  updateWorkingTree(from: Tree, to: Tree): Promise<void>;
  /** Makes a branch with a commit for each tree, on top of `parent`, and gives its tip. It never moves one that exists. */
  branch(name: string, parent: string, commits: readonly CommitDraft[]): Promise<string>;
  /** Where a local branch stands, if there is one of that name. */
  tip(name: string): Promise<Revision | undefined>;
}

/** Why a file operation did nothing. `outside` covers symlinks that lead out of the copy. */
export interface FileProblem {
  readonly problem: "missing" | "outside" | "not_a_file" | "too_large" | "submodule";
}

export interface SearchMatch {
  readonly path: string;
  readonly line: number;
  readonly text: string;
}

/** A copy whose content is untrusted: sandboxed code may have left anything in it. */
export interface Workspace {
  /** Its place on the host. */
  readonly folder: string;

  /** A place beside the copy for what one step's commands keep between them. It goes when the copy does. */
  sessionFolder(step: string): string;

  /** The path with its symlinks followed, which need not exist; undefined if it leaves the copy. */
  locate(path: string): Promise<string | undefined>;
  read(path: string, maxBytes: number): Promise<Buffer | FileProblem>;
  /** Makes missing folders, and keeps the mode of a file that exists. */
  write(path: string, content: Uint8Array): Promise<FileProblem | undefined>;
  remove(path: string): Promise<FileProblem | undefined>;
  /** The files of the last snapshot that are in the copy. */
  files(): Promise<readonly string[]>;
  /** Every regular file that matches, ignored ones too, such as a runner's reports. */
  find(globs: readonly string[]): Promise<readonly string[]>;
  /** Lines that match a regular expression, in `visible` files under `path`; or why the pattern is no good. */
  search(
    query: { readonly pattern: string; readonly path: string; readonly visible: PathTest; readonly maxMatches: number },
    signal: AbortSignal,
  ): Promise<readonly SearchMatch[] | { readonly invalid: string }>;

  /** The tree that the copy now holds, less ignored files. With `paths`, only those are looked at, ignored or not. */
  snapshot(paths?: readonly string[]): Promise<Tree>;
  /** The files inside submodules that were changed, added or removed, which no snapshot shows. */
  changedInSubmodules(): Promise<readonly string[]>;
  /** Brings the files to `tree`. Ignored files stay. */
  restore(tree: Tree): Promise<void>;
  dispose(): Promise<void>;
}
