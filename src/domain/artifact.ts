import { z } from "zod";

/** Content kept beside the journal, by its hash. */
export const Artifact = z.object({ ref: z.string(), bytes: z.number() });
export type Artifact = z.infer<typeof Artifact>;

/** A text in an event: itself when that is shorter than a reference to it. */
export const TextRef = z.union([z.string(), Artifact]);
export type TextRef = z.infer<typeof TextRef>;

export function sizeOf(said: TextRef): number {
  return typeof said === "string" ? Buffer.byteLength(said) : said.bytes;
}
