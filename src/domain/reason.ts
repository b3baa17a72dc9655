import { z } from "zod";

/** Why a run stopped, and what a person can do next. */
export const Reason = z.object({ code: z.string(), message: z.string(), next: z.string() });
export type Reason = z.infer<typeof Reason>;
