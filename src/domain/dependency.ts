import { z } from "zod";

/** A package that differs between two trees. A new one has no `from`, and a removed one has no `to`. */
export const DependencyChange = z.object({
  file: z.string(),
  name: z.string(),
  from: z.string().optional(),
  to: z.string().optional(),
});
export type DependencyChange = z.infer<typeof DependencyChange>;
