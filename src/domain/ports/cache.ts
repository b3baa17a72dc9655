/** Stores results that are slow to recompute. Entries may be lost or damaged, so readers must validate them. */
export interface Cache {
  get(key: string): Promise<unknown>;
  put(key: string, value: unknown): Promise<void>;
}
