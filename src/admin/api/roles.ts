import { catalogueOf } from "../../agent/roles.ts";
import { BelayError } from "../../domain/error.ts";
import type { Role } from "../../domain/role.ts";
import { checkoutPolicy, openProject, type Place } from "../../project/project.ts";

/** Lists the built-in roles, as this project narrows them, and the project's own roles. */
export async function listRoles(place: Place = {}): Promise<Role[]> {
  const { repository } = await openProject(place);
  const { roles, violations } = catalogueOf(await checkoutPolicy(repository.root));
  if (violations.length === 0) return [...roles.values()];
  const next = "A project can only narrow a role, or add one that narrows a built-in one.";
  throw new BelayError("usage", "invalid_value", violations.join("\n"), next);
}
