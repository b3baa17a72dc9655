import type { Role } from "../domain/role.ts";
import { instructionsFor } from "./instructions.ts";
import type { Piece } from "./prompt-pieces.ts";
import { type Toolbox, toolboxFor } from "./tools/catalogue.ts";

/** Who the agent is and what it is to do. */
export interface Brief {
  readonly role: Pick<Role, "role_id" | "purpose" | "output_schema">;
  readonly tools: readonly string[];
  readonly pieces: readonly Piece[];
  /** Replaces the role's instructions. */
  readonly instructions?: string;
  /** Replaces the built-in tools. */
  readonly toolbox?: Toolbox;
}

/** Returns the system prompt, the schemas of all `known` tools, and the `specs` of those that are offered. */
export function modelSetupOf({
  role,
  tools,
  instructions,
  toolbox,
}: Brief): Toolbox & { readonly instructions: string } {
  const { known, specs } = toolbox ?? toolboxFor(role.output_schema);
  const offered = specs.filter(({ name }) => tools.includes(name));
  return { instructions: instructions ?? instructionsFor(role), known, specs: offered };
}
