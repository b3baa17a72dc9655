import type { Run } from "../../domain/run.ts";

/** Whether a person switched the sandbox off. Jobs never have a sandbox, so they do not count. */
export function isUnsandboxed({ sandboxed, workflow }: Pick<Run, "sandboxed" | "workflow">): boolean {
  return !sandboxed && workflow !== "job";
}
