import type { PathTest, Tree } from "../domain/ports/workspace.ts";

/** The revision that a query is about, and the paths that the caller may read. */
export interface QueryScope {
  readonly tree: Tree;
  readonly commit: string;
  readonly readable: PathTest;
}

/** `source` is `PATH@REVISION:FROM-TO`, `commit REVISION` or `run ID`. */
export interface Passage {
  readonly source: string;
  readonly text: string;
}

export interface Fact {
  readonly id: string;
  readonly kind: string;
  readonly content: string;
  readonly source: string;
}

export interface RecallResult {
  /** The relevant records that are verified and not stale. */
  readonly facts: Fact[];
  /** The relevant rules and decisions that can no longer be trusted. */
  readonly stale: (Fact & { readonly why: string })[];
  /** `AGENTS.md` or `CLAUDE.md`, cut to fit. */
  readonly conventions?: Passage;
  /** Passages from documents and history. */
  readonly hits: Passage[];
}

export interface Proposal {
  readonly kind: string;
  readonly content: string;
  /** `PATH[:FROM-TO]`. */
  readonly source: string;
  readonly owner: string;
  readonly run: string;
}

/** A run's access to the project's memory, documents and history. The results are data, and grant no permission. */
export interface Knowledge {
  /** Returns what is relevant to a task. Its texts and sources together take at most `maxBytes`. */
  recall(task: string, at: QueryScope, maxBytes: number): Promise<RecallResult>;
  /** Returns the best matches first, and never a proposed, stale or deprecated record. */
  search(query: string, at: QueryScope, maxBytes: number): Promise<Passage[]>;
  /** The same run proposing the same content again gets the same id. */
  propose(proposal: Proposal, at: QueryScope): Promise<{ id: string } | { refused: string }>;
}
