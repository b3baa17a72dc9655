import type { CommandResult, TerminationCause } from "../../../domain/ports/sandbox.ts";
import { listed } from "../../../text/excerpt.ts";

export const MAX_NAMED = 10;

const STOPPED: Readonly<Record<Exclude<TerminationCause, "exited">, string>> = {
  timeout: "took too long",
  memory: "used too much memory",
  cpu: "used too much processor time",
  processes: "started too many processes",
  output: "printed too much",
  disk: "wrote too much",
  service: "needs a service that never got ready",
};

export function submoduleRefusal(paths: readonly string[]): string {
  return `The changes to ${listed(paths, MAX_NAMED)} were undone: they are inside a submodule, which a diff of this repository cannot change.`;
}

export function describeExit({ end, exitCode }: Pick<CommandResult, "end" | "exitCode">): string {
  return end === "exited" ? `Exit code ${exitCode}.` : `It was stopped, as it ${STOPPED[end]}.`;
}
