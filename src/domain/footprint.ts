/** Where a diff touches one file. It is enough to tell, with no git, whether two diffs would conflict. */
export interface FileFootprint {
  readonly path: string;
  /** The blob ids of the file before and after. An id is empty if there is no file. */
  readonly before: string;
  readonly after: string;
  /** Each hunk's start and end, as positions between the old lines, and a fingerprint of its new lines. */
  readonly spans: readonly (readonly [from: number, to: number, lines: string])[];
}

export type Footprint = readonly FileFootprint[];
