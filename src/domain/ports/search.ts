/** Each shelf is ranked by itself, since a word that is rare in documents may be in every commit message. */
export type Shelf = "memory" | "docs" | "history";

export interface Chunk {
  /** Lines of its document, counted from 1. */
  readonly from: number;
  readonly to: number;
  readonly text: string;
}

/** A term is letters and digits. The index takes it as it is, and never as syntax. */
export type IndexedChunk = Chunk & { readonly terms: readonly string[] };

export interface SearchQuery {
  /** A chunk must hold one of these. */
  readonly anyOf: readonly string[];
  /** Further terms that only improve its rank. */
  readonly rankBy: readonly string[];
  /** By a document's key. */
  readonly accept: (key: string) => boolean;
  readonly limit: number;
}

export interface Frequencies {
  readonly chunks: number;
  /** How many of them hold each term. */
  readonly holding: ReadonlyMap<string, number>;
}

/** A key names a document's content, as a blob id does, so runs on different trees can share one index. */
export interface Index {
  keys(shelf: Shelf): Promise<ReadonlySet<string>>;
  /** A key that is there already stays as it is. */
  add(shelf: Shelf, documents: ReadonlyMap<string, readonly IndexedChunk[]>): Promise<void>;
  remove(shelf: Shelf, keys: readonly string[]): Promise<void>;
  frequencies(shelf: Shelf, terms: readonly string[]): Promise<Frequencies>;
  /** The best first. */
  find(shelf: Shelf, query: SearchQuery): Promise<readonly (Chunk & { readonly key: string })[]>;
}

export interface Search {
  /** The index holds nothing that cannot be made again. If it proves damaged, `work` starts over on an empty one. */
  withIndex<T>(work: (index: Index) => Promise<T>): Promise<T>;
}
