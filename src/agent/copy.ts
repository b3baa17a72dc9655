import type { Artifact } from "../domain/artifact.ts";
import type { Edit } from "../domain/effects/agent.ts";
import { BelayError } from "../domain/error.ts";
import type { Grant } from "../domain/grant.ts";
import type { PathTest, Repository, Tree, Workspace } from "../domain/ports/workspace.ts";
import type { Artifacts } from "../kernel/artifacts.ts";
import { dependencyChanges, isManifest } from "../verify/dependencies/dependencies.ts";

/** The edits that a run has kept, the latest first. */
export interface Lineage {
  readonly edit: Edit;
  readonly before?: Lineage;
}

export interface CommandChanges {
  readonly edit?: Edit;
  /** New reports, logs and caches, which stay in the folder and are no part of the edit. */
  readonly generated: readonly string[];
  /** Changes that no diff can hold, and that are undone. */
  readonly inSubmodules: readonly string[];
}

interface CopyTerms {
  /** Of the folder, which outlives the process. */
  readonly name: string;
  readonly base: Grant["base"];
  readonly repository: Repository;
  readonly artifacts: Artifacts;
  readonly hidden: () => PathTest;
  readonly lineage: () => Lineage | undefined;
}

/**
 * The agent's files. They are only a cache of the journal: before each use they are brought to the last recorded
 * tree, which is all that rolling back, recovering from a crash and replacing a lost folder take.
 */
export class WorkingCopy {
  readonly #terms: CopyTerms;
  #workspace?: Promise<Workspace>;
  /** What the folder is known to hold. */
  #holds?: Tree;
  /** The files that it holds besides. */
  readonly #generated = new Set<string>();

  constructor(terms: CopyTerms) {
    this.#terms = terms;
  }

  get tree(): Tree {
    return this.#terms.lineage()?.edit.tree ?? this.#terms.base.tree;
  }

  open(): Promise<Workspace> {
    const { tree } = this;
    const { name, repository, hidden } = this.#terms;
    if (!this.#workspace || this.#holds !== tree) {
      const earlier = this.#workspace;
      this.#holds = tree;
      this.#generated.clear();
      this.#workspace = earlier
        ? earlier.then((workspace) => workspace.restore(tree).then(() => workspace))
        : this.rebuild().then(() => repository.checkout(tree, { hidden: hidden(), name }));
    }
    return this.#workspace;
  }

  /** The folder as it is, even with an edit that the journal has yet to keep. */
  peek(): Promise<Workspace> {
    return this.#workspace ?? this.open();
  }

  async discard(): Promise<void> {
    await (await this.#workspace)?.dispose();
    this.#workspace = undefined;
  }

  /** Puts the base and the last recorded tree into the repository, from the journal's patches if they were lost. */
  async rebuild(): Promise<Tree> {
    const { base, repository, lineage } = this.#terms;
    if (!(await repository.has(base.tree))) await this.#replay((await repository.resolve(base.commit)).tree, base);
    const missing: Edit[] = [];
    let link = lineage();
    for (; link && !(await repository.has(link.edit.tree)); link = link.before) missing.push(link.edit);
    let tree = link?.edit.tree ?? base.tree;
    for (const edit of missing.reverse()) tree = await this.#replay(tree, edit);
    return tree;
  }

  /** What a tool just did to these files. It is undone at the next use, unless the journal keeps it. */
  async written(workspace: Workspace, paths: readonly string[]): Promise<Edit | undefined> {
    for (const path of paths) this.#generated.delete(path);
    return this.editTo(await this.#snapshot(workspace, paths));
  }

  /** The same for a command, which may have changed anything. New files that `isGenerated` names stay out of the diff. */
  async changes(workspace: Workspace, isGenerated: PathTest): Promise<CommandChanges> {
    const { repository, hidden } = this.#terms;
    let tree = await this.#snapshot(workspace);
    const step = tree === this.tree ? [] : await repository.changes(this.tree, tree);
    const isLeftOut = (path: string): boolean => isGenerated(path) && !hidden()(path);
    const generated = step.filter(({ path, before }) => !before && isLeftOut(path)).map(({ path }) => path);
    for (const path of generated) this.#generated.add(path);
    if (generated.length > 0) tree = await this.#snapshot(workspace, []);

    const inSubmodules = await workspace.changedInSubmodules();
    // Restoring a copy checks its submodules out afresh.
    if (inSubmodules.length > 0) this.#holds = undefined;
    return { edit: await this.editTo(tree), generated, inSubmodules };
  }

  async editTo(tree: Tree): Promise<Edit | undefined> {
    const from = this.tree;
    if (tree === from) return undefined;
    const { base, repository, artifacts, lineage } = this.#terms;
    const sinceBase = repository.changes(base.tree, tree);
    const [patch, step, whole] = await Promise.all([
      repository.patch(from, tree),
      from === base.tree ? sinceBase : repository.changes(from, tree),
      sinceBase,
    ]);
    const touched = step.map(({ path }) => path);
    return {
      tree,
      patch: artifacts.put(patch),
      touched,
      changed: whole.map(({ path }) => path),
      lines: whole.reduce((sum, change) => sum + change.addedLines + change.removedLines, 0),
      dependencies: touched.some(isManifest)
        ? await dependencyChanges(repository, base.tree, tree)
        : (lineage()?.edit.dependencies ?? []),
    };
  }

  async #snapshot(workspace: Workspace, paths?: readonly string[]): Promise<Tree> {
    this.#holds = undefined;
    const whole = await workspace.snapshot(paths);
    const removals = new Map([...this.#generated].map((path) => [path, null]));
    this.#holds = removals.size > 0 ? await this.#terms.repository.compose(whole, removals) : whole;
    return this.#holds;
  }

  async #replay(from: Tree, { tree, patch }: { tree: Tree; patch?: Artifact }): Promise<Tree> {
    const { repository, artifacts } = this.#terms;
    const made = patch?.bytes ? await repository.applyPatch(from, await artifacts.get(patch)) : from;
    if (made === tree) return tree;
    const message = `The journal's patches give the tree ${made}, where it recorded ${tree}.`;
    throw new BelayError("failed", "journal_damaged", message, "Start the task again.");
  }
}
