import { dirname } from "node:path";
import { readFileAs } from "../../adapters/files/document.ts";
import { settingsFile } from "../../adapters/files/settings.ts";
import { instructionsFor, NOTICES } from "../../agent/instructions.ts";
import { catalogueOf } from "../../agent/roles.ts";
import { toolboxFor } from "../../agent/tools/catalogue.ts";
import { BelayError } from "../../domain/error.ts";
import type { Grant } from "../../domain/grant.ts";
import { fingerprint } from "../../domain/hash.ts";
import { Prompts } from "../../domain/scenario.ts";
import type { Settings } from "../../domain/settings.ts";
import type { Place } from "../../project/project.ts";

export interface PromptOptions {
  /** Replacement prompts by built-in role, or the path of a file of them. The default is in the user's settings. */
  prompts?: string | Readonly<Record<string, string>>;
}

const MAX_PROMPTS_BYTES = 4 * 2 ** 20;
const { roles } = catalogueOf({ roles: [] });

export async function promptsFor(
  { prompts: given, cwd = ".", env = process.env }: PromptOptions & Place,
  settings: Settings,
): Promise<Prompts> {
  const [source, from] = given === undefined ? [settings.prompts ?? {}, dirname(settingsFile(env))] : [given, cwd];
  const prompts = typeof source === "string" ? await readPrompts(source, from) : source;
  for (const role of Object.keys(prompts)) checkRole(role);
  return prompts;
}

function readPrompts(path: string, cwd: string): Promise<Prompts> {
  return readFileAs({ schema: Prompts, name: "prompts" }, path, cwd, MAX_PROMPTS_BYTES);
}

export function checkRole(role: string): void {
  if (!roles.has(role))
    throw new BelayError(
      "usage",
      "unknown_role",
      `There is no built-in role "${role}", so its prompt cannot be replaced.`,
      `The roles are ${[...roles.keys()].join(", ")}.`,
    );
}

export function versionsOf(prompts: Prompts = {}): Grant["versions"] {
  const all = [...roles.values()];
  return {
    prompts: fingerprint([all.map((role) => instructionsFor(role, prompts[role.role_id])), NOTICES], 12),
    tools: fingerprint(
      all.map(({ output_schema: product }) => toolboxFor(product).specs),
      12,
    ),
  };
}
