import type { z } from "zod";

/** Parses the lines that fit the schema. Others are plain output, or were cut off when their writer was stopped. */
export function jsonLines<T>(text: string, schema: z.ZodType<T>): T[] {
  return text.split("\n").flatMap((line) => {
    if (!line.startsWith("{")) return [];
    try {
      return [schema.parse(JSON.parse(line))];
    } catch {
      return [];
    }
  });
}
