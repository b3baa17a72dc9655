/** Each collection is ranked separately, since a word that is rare in documents may be in every commit message. */
export type SearchCollection = "memory" | "docs" | "history";

export interface Chunk {
  /** The chunk's lines in its document, counted from 1. */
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
  /** Filters documents by key. */
  readonly accept: (key: string) => boolean;
  readonly limit: number;
}

export interface Frequencies {
  readonly chunks: number;
  /** How many chunks hold each term. */
  readonly holding: ReadonlyMap<string, number>;
}

/** A key names a document's content, as a blob id does, so runs on different trees can share one index. */
export interface Index {
  keys(collection: SearchCollection): Promise<ReadonlySet<string>>;
  /** An existing key is left unchanged. */
  add(collection: SearchCollection, documents: ReadonlyMap<string, readonly IndexedChunk[]>): Promise<void>;
  remove(collection: SearchCollection, keys: readonly string[]): Promise<void>;
  frequencies(collection: SearchCollection, terms: readonly string[]): Promise<Frequencies>;
  /** Returns the best matches first. */
  find(collection: SearchCollection, query: SearchQuery): Promise<readonly (Chunk & { readonly key: string })[]>;
}

export interface Search {
  /** The index can always be rebuilt. If it turns out to be damaged, `work` starts over on an empty one. */
  withIndex<T>(work: (index: Index) => Promise<T>): Promise<T>;
}
