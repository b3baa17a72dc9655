import type { z } from "zod";
import type { TextRef } from "../../domain/artifact.ts";
import type { Call } from "../../domain/effects/agent.ts";
import type { Grant } from "../../domain/grant.ts";
import type { CheckedPlan, Plan } from "../../domain/plan.ts";
import type { PathTest, Repository } from "../../domain/ports/workspace.ts";
import type { Evidence } from "../../domain/role-report.ts";
import type { Artifacts } from "../../kernel/artifacts.ts";
import type { Knowledge } from "../../memory/knowledge.ts";
import type { Authority } from "../../policy/authority.ts";
import type { Shell } from "../shell.ts";
import type { WorkingCopy } from "../working-copy.ts";
import type { Answer } from "./support/answer.ts";

/**
 * What a tool does to the project, which decides the roles and policy levels that get it. Every role gets the `read`
 * tools, and the implementer also gets the `write` and `run` tools. A role gets a `none` tool only by naming it.
 */
export type ToolAccess = "read" | "write" | "run" | "none";

/** A tool that a model can call. To add one, define it in a file of its own and list it in catalogue.ts. */
export interface Tool<Args = unknown> {
  readonly name: string;
  /** Its description is the tool's. Every request to the model repeats the schema, so keep it short. */
  readonly schema: z.ZodType<Args>;
  readonly access: ToolAccess;
  /** Set this if the target is a path, so that the path rules apply. For a `folder`, skip the unreadable files. */
  readonly pathKind?: "file" | "folder";
  /** Set this on a `write` tool whose result quotes the file, so that the file must be readable too. */
  readonly showsFile?: boolean;
  /** An implementer that works without a team is not offered the tool. */
  readonly isTeamOnly?: boolean;
  /** What the policy judges and the trace shows: the path, the command line of a `run` tool, or else a short label. */
  target(args: Args): string;
  /** Runs once the policy has allowed the call. A change to files is kept only if it is returned as `edit`. */
  execute(args: Args, toolContext: ToolContext): Promise<Answer>;
}

/** Infers the type of the arguments from the schema. */
export function defineTool<Args>(tool: Tool<Args>): Tool<Args> {
  return tool;
}

/** The parts of a run that tools may use. */
export interface ToolServices {
  readonly run: string;
  readonly grant: Grant;
  readonly artifacts: Artifacts;
  readonly secrets: readonly string[];
  readonly repository: Repository;
  readonly shell: Shell;
  readonly knowledge: Knowledge;
  /** Matches the reports, logs and caches among the new files that a command made. */
  isGenerated(): PathTest;
  /** Returns the reason if these facts do not justify a new plan. */
  beforeReplanning(facts: readonly Evidence[]): string | undefined;
  checkPlan(plan: Plan): { plan: CheckedPlan } | { violations: string[] };
}

/** What one call of a tool is given besides its arguments. */
export interface ToolContext {
  readonly context: ToolServices;
  readonly step: string;
  readonly roleId: string;
  /** A path in `call.target` is normalised and relative to the repository's root. Use it instead of the argument. */
  readonly call: Call;
  readonly copy: WorkingCopy;
  readonly authority: Authority;
  /** The full output of the step's earlier commands, by call id. */
  readonly logs: readonly { readonly id: string; readonly log: TextRef }[];
  /** The size limit for the result's `data`. */
  readonly maxBytes: number;
  /** The user's answer, if the call waited for one. */
  readonly answer?: string;
  readonly signal: AbortSignal;
}
