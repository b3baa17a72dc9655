import { catalogueOf } from "../agent/roles.ts";
import type { Policy } from "../domain/policy.ts";
import { startsWithWords } from "../policy/commands.ts";
import { intersectGlobs } from "../policy/globs.ts";
import { lowestLimits } from "../policy/lowest-limits.ts";

/** Returns what both policies allow. The checks and environment come from `frozen`, since they define the task. */
export function narrow(frozen: Policy, today: Policy): Policy {
  return {
    ...frozen,
    level: Math.min(frozen.level, today.level),
    ...(today.require_admission && { require_admission: true }),
    read: intersectGlobs(frozen.read, today.read),
    write: intersectGlobs(frozen.write, today.write),
    forbid: [...new Set([...frozen.forbid, ...today.forbid])],
    high_risk: [...new Set([...frozen.high_risk, ...today.high_risk])],
    roles: [...frozen.roles, ...today.roles.filter(({ role_id: id }) => catalogueOf(frozen).roles.has(id))],
    commands: commonCommands(frozen.commands, today.commands),
    budget: lowestLimits(frozen.budget, today.budget),
  };
}

function commonCommands(a: Policy["commands"], b: Policy["commands"]): Policy["commands"] {
  if (a === "any") return b;
  if (b === "any") return a;
  if (a === undefined || b === undefined) return a ?? b;
  const within = (prefixes: string[]) => (command: string) =>
    prefixes.some((prefix) => startsWithWords(command, prefix));
  return [...new Set([...a.filter(within(b)), ...b.filter(within(a))])];
}
