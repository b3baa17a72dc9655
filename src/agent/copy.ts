import type { Artifact } from "../domain/artifact.ts";
import type { Edit } from "../domain/effects.ts";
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
export class Copy {
  readonly #terms: CopyTerms;
  #workspace?: Promise<Workspace>;
  /** What the folder is known to hold. */
  #holds?: Tree;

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
      this.#workspace = earlier
        ? earlier.then((workspace) => workspace.restore(tree).then(() => workspace))
        : this.rebuild().then(() => repository.checkout(tree, { hidden: hidden(), name }));
    }
    return this.#workspace;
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

  /** What a tool or command just did to the files. It is undone at the next use, unless the journal keeps it. */
  async changes(workspace: Workspace, paths?: readonly string[]): Promise<Edit | undefined> {
    this.#holds = undefined;
    this.#holds = await workspace.snapshot(paths);
    return this.editTo(this.#holds);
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

  async #replay(from: Tree, { tree, patch }: { tree: Tree; patch?: Artifact }): Promise<Tree> {
    const { repository, artifacts } = this.#terms;
    const made = patch?.bytes ? await repository.applyPatch(from, await artifacts.get(patch)) : from;
    if (made === tree) return tree;
    const message = `The journal's patches give the tree ${made}, where it recorded ${tree}.`;
    throw new BelayError("failed", "journal_damaged", message, "Start the task again.");
  }
}
