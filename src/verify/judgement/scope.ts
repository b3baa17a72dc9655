import { posix } from "node:path";
import { POLICY_FILE } from "../../domain/policy.ts";
import type { Observation } from "../../domain/verdict.ts";
import { matcher, pathRules } from "../../policy/paths.ts";
import { counted, listed } from "../../text/excerpt.ts";
import { type ChangedFile, SUBMODULE } from "../diff.ts";
import type { VerifyConfig } from "../request.ts";

const MAX_SEPARATE = 10;

interface Boundary {
  readonly rule: string;
  readonly severity: Observation["severity"];
  readonly isCrossedBy: (file: ChangedFile) => boolean;
  /** These words follow the path in the message. */
  readonly says: string;
  readonly why: string;
}

function boundaries({ policy, scope }: VerifyConfig): Boundary[] {
  const { secret, writable } = pathRules(policy);
  const inScope = matcher(scope.length > 0 ? scope : ["**"]);
  return [
    {
      rule: "policy-changed",
      severity: "reject",
      isCrossedBy: ({ path }) => path.toLowerCase() === POLICY_FILE,
      says: "is changed",
      why: "It sets the terms of judgement, so it changes by itself, in a change that a person reads.",
    },
    {
      rule: "forbidden-file",
      severity: "reject",
      isCrossedBy: ({ path }) => secret(path),
      says: "is changed, and is a secret file or in `forbid`",
      why: "No change may touch it.",
    },
    {
      rule: "outside-policy",
      severity: "reject",
      isCrossedBy: ({ path }) => !writable(path),
      says: `is changed, and the policy allows only ${listed(policy.write, 6)}`,
      why: "The project does not let a change write there.",
    },
    {
      rule: "outside-scope",
      severity: "reject",
      isCrossedBy: ({ path }) => !inScope(path),
      says: `is changed, and the scope is ${listed(scope, 6)}`,
      why: "Nobody asked for this part, and nothing in the task vouches for it.",
    },
    {
      rule: "link-leaves-repository",
      severity: "review",
      isCrossedBy: ({ path, link }) => link !== undefined && leaves(path, link),
      says: "is a symbolic link to a place outside the repository's files",
      why: "In your checkout it leads to something that the sandbox did not show to the checks.",
    },
    {
      rule: "submodule-changed",
      severity: "review",
      isCrossedBy: ({ change }) => change.after?.mode === SUBMODULE && change.after.id !== change.before?.id,
      says: "is a submodule that now points at another commit",
      why: "The code that this brings in is not part of the diff, and was not read.",
    },
  ];
}

function leaves(path: string, link: string): boolean {
  return posix.isAbsolute(link) || /^(?:\.\.|\.git)(?:\/|$)/.test(posix.join(posix.dirname(path), link));
}

/** Each changed path is reported only for the first boundary that it crosses. */
export function scopeFindings(diff: readonly ChangedFile[], config: VerifyConfig): Observation[] {
  let left = diff;
  return boundaries(config).flatMap(({ rule, severity, isCrossedBy, says, why }) => {
    const paths = left.filter(isCrossedBy).map((file) => file.path);
    left = left.filter((file) => !isCrossedBy(file));
    const finding = (path: string, more = ""): Observation => ({
      rule,
      failure: "scope_creep",
      severity,
      path,
      message: `${path} ${says}.${more}`,
      why,
    });
    const [first, ...rest] = paths;
    if (first === undefined || paths.length <= MAX_SEPARATE) return paths.map((path) => finding(path));
    return [finding(first, ` The same holds for ${counted(rest.length, "more file")}: ${listed(rest)}.`)];
  });
}
