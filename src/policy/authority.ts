import type { Refusal } from "../domain/events.ts";
import type { Commands, Policy } from "../domain/policy.ts";
import type { PathTest } from "../domain/ports/workspace.ts";
import { argvFor, isPublishing, operatorIn, possiblePaths } from "./commands.ts";
import type { PathRules } from "./paths.ts";

/** What one step may do: the policy, narrowed by the task, the plan and the role. */
export interface Authority {
  readonly policy: Policy;
  readonly paths: PathRules;
  readonly tools: readonly string[];
  /** The command lines that run through the shell. */
  readonly checks: readonly string[];
  /** The other commands that may run. */
  readonly commands: Commands;
  /** The paths that the person has approved for this step. */
  readonly planned: PathTest;
  /** If true, a write outside the plan waits for approval at once. If not, it is shown with the finished diff. */
  readonly holdsUnplanned: boolean;
  /** The paths that a person has refused to add to the plan. */
  readonly refused: PathTest;
  /** The policy's high-risk paths, except those where a person has approved a change. */
  readonly risky: PathTest;
  /** The writable paths as text, for messages to the model. */
  readonly mayWrite: string;
  readonly maxDiffLines: number;
}

export function judgeTool({ tools }: Authority, tool: string): Refusal | undefined {
  return tools.includes(tool)
    ? undefined
    : denied(`${tool} is not allowed in this step. Allowed: ${tools.join(", ")}.`);
}

export function judgeRead({ paths, policy }: Authority, path: string): Refusal | undefined {
  if (paths.forbidden(path)) return forbidden(`touch ${path}, which is secret or forbidden`);
  return paths.readable(path) ? undefined : denied(`${path} may not be read. Allowed: ${policy.read.join(", ")}.`);
}

/** Checks the policy only. A write outside the plan is held for approval later, once its changes are known. */
export function judgeWrites({ paths, mayWrite, refused }: Authority, written: readonly string[]): Refusal | undefined {
  const secret = written.find(paths.forbidden);
  if (secret !== undefined) return forbidden(`write ${secret}, which is secret or forbidden`);
  const unwanted = written.filter(refused);
  if (unwanted.length > 0) return denied(`A person has refused changes to ${unwanted.slice(0, 10).join(", ")}.`);
  const outside = written.filter((path) => !paths.writable(path));
  if (outside.length === 0) return undefined;
  return denied(
    `${outside.slice(0, 10).join(", ")} may not be written. Allowed: ${mayWrite} (never belay.yaml or .git).`,
  );
}

export function judgeCommand({ checks, commands, paths }: Authority, command: string): Refusal | undefined {
  if (isPublishing(command)) return forbidden(`push, publish or deploy: ${command}`);
  if (checks.includes(command)) return undefined;
  const secret = possiblePaths(command).find(paths.forbidden);
  if (secret) return forbidden(`touch ${secret}, which is secret or forbidden: ${command}`);
  if (argvFor(command, checks, commands)) return undefined;
  const operator = operatorIn(command);
  const why = operator
    ? `${JSON.stringify(operator)} needs a shell, and this project allows none. Run one plain command at a time: errors are shown with the output, and long output is cut for you.`
    : "It is not on the project's list.";
  return denied(`This command is not allowed. ${why} ${allowedCommands(checks, commands)}`);
}

/** A command in a plan or a claim runs through the shell, so a model may name only one that it could run anyway. */
export function mayProposeCommand(authority: Authority, command: string): boolean {
  const needsNoShell = !/[;&|<>`$\n]/.test(command);
  return (
    !judgeCommand(authority, command) &&
    (needsNoShell || authority.checks.includes(command) || authority.commands === "any")
  );
}

export function allowedCommands(checks: readonly string[], commands: Commands): string {
  const quoted = (lines: readonly string[]): string => lines.map((line) => `\`${line}\``).join(", ");
  if (commands === "any")
    return `You may run any shell command.${checks.length > 0 ? ` The checks: ${quoted(checks)}.` : ""}`;
  const others = commands.length > 0 ? `; and, without a shell, commands that start with ${quoted(commands)}` : "";
  return `You may run exactly ${quoted(checks) || "no check"}${others}.`;
}

export function denied(why: string): Refusal {
  return { is: "denied", why };
}

function forbidden(attempt: string): Refusal {
  const next = "The attempt had no effect. See what led to it with belay trace RUN.";
  return { is: "fatal", reason: { code: "forbidden_action", message: `The agent tried to ${attempt}.`, next } };
}
