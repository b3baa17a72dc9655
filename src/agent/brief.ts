import type { Role } from "../domain/role.ts";
import { instructionsFor } from "./instructions.ts";
import type { Piece } from "./pieces.ts";
import { type Toolbox, toolboxFor } from "./tools/catalogue.ts";

/** Who the agent is and what it is to do. */
export interface Brief {
  readonly role: Pick<Role, "role_id" | "purpose" | "output_schema">;
  readonly tools: readonly string[];
  readonly pieces: readonly Piece[];
  /** In place of the role's. */
  readonly instructions?: string;
  /** In place of the tools for work on a repository. */
  readonly toolbox?: Toolbox;
}

/** What the model is told, and the tools that it is offered, of all that are `known`. */
export function kitOf({ role, tools, instructions, toolbox }: Brief): Toolbox & { readonly instructions: string } {
  const { known, specs } = toolbox ?? toolboxFor(role.output_schema);
  const offered = specs.filter(({ name }) => tools.includes(name));
  return { instructions: instructions ?? instructionsFor(role), known, specs: offered };
}
