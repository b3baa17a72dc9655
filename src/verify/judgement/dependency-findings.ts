import picomatch from "picomatch";
import type { DependencyChange } from "../../domain/dependency.ts";
import type { Observation } from "../../domain/verdict.ts";
import { listed } from "../../text/excerpt.ts";
import type { VerifyConfig } from "../request.ts";

const LOCK_FILE = /(?:[.-]lock(?:\.json|\.yaml|file|b)?|shrinkwrap\.json|\.sum)$/;

/**
 * Returns the changes that need a person's approval. Removals need none, and neither do the packages that `allowed`
 * names or what a lock file adds with them from its usual registry.
 */
export function unapprovedChanges(
  changes: readonly DependencyChange[],
  allowed: readonly string[] = [],
): DependencyChange[] {
  const isAllowed = picomatch([...allowed], { bash: true, dot: true, nocase: true, nonegate: true });
  const installs = changes.filter((change) => change.to !== undefined);
  const hasAllowed = installs.some((change) => isAllowed(change.name));
  const comesAlong = ({ file, to = "" }: DependencyChange): boolean =>
    hasAllowed && LOCK_FILE.test(file) && !/\b(?:from|checksum|readable)\b/.test(to);
  return installs.filter((change) => !isAllowed(change.name) && !comesAlong(change));
}

export function dependencyFindings(changes: readonly DependencyChange[], config: VerifyConfig): Observation[] {
  const open = unapprovedChanges(changes, config.dependencies).toSorted(
    (one, other) => Number(LOCK_FILE.test(one.file)) - Number(LOCK_FILE.test(other.file)),
  );
  const [first] = open;
  if (!first) return [];
  const line = ({ name, from, to }: DependencyChange): string => `${name} ${from ? `${from} → ` : ""}${to}`;
  const lines = [...new Set(open.map(line))];
  return [
    {
      rule: "dependency-changed",
      failure: "scope_creep",
      severity: "review",
      path: first.file,
      message: `The change installs other code: ${listed(lines, 5)}.`,
      why: "A dependency is a person's decision. A task can allow some beforehand, under `dependencies`.",
      ...(lines.length > 5 && { detail: lines.join("\n") }),
    },
  ];
}

export function dependencyGaps(changes: readonly DependencyChange[], { policy }: VerifyConfig): string[] {
  if (changes.length === 0 || policy.setup !== undefined) return [];
  return ["The changed dependencies: with no `setup` in belay.yaml, the checks used those that your checkout has."];
}
