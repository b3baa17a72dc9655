import type { Run } from "../../domain/run.ts";

/** Whether a person switched the sandbox off. A job never has one. */
export function isUnsafe({ sandboxed, workflow }: Pick<Run, "sandboxed" | "workflow">): boolean {
  return !sandboxed && workflow !== "job";
}
