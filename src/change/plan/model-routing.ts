import type { GrantedModel } from "../../domain/grant.ts";
import { ModelGrades, type Role } from "../../domain/role.ts";

/**
 * Lists the models that a role may use, best first. Privacy, tags and the user's `roles` and `risk` settings exclude
 * models. The quality, cost and latency classes only rank the rest.
 */
export function modelsFor(role: Role, isRisky: boolean, models: readonly GrantedModel[]): GrantedModel[] {
  const isAllowed = ({ id, isPrivate, tags = [], roles, risk }: GrantedModel): boolean =>
    (role.privacy === "any" || isPrivate) &&
    (role.provider_tags?.some((tag) => tags.includes(tag) || id.startsWith(`${tag}/`)) ?? true) &&
    (roles?.includes(role.role_id) ?? true) &&
    (risk === undefined || isRisky);
  const rank = (model: GrantedModel): number => {
    if (model.named === "flag") return 0;
    if (model.risk) return 1;
    if (model.roles) return 2;
    return model.named ? 3 : 4 + countMismatches(role, model);
  };
  return models.filter(isAllowed).sort((a, b) => rank(a) - rank(b));
}

/** Whether going from one model to the other would send the code somewhere new, or start to cost money. */
export function needsConsent(from: GrantedModel, to: GrantedModel): boolean {
  const provider = ({ id }: GrantedModel): string | undefined => id.split("/")[0];
  return !to.isPrivate && (from.isPrivate || provider(from) !== provider(to) || from.baseUrl !== to.baseUrl);
}

/** Counts the classes in which the model is worse than the role asks. An unstated class counts as a match. */
function countMismatches(role: Role, model: Partial<ModelGrades>): number {
  const over = (key: keyof ModelGrades): number => {
    const order: readonly string[] = ModelGrades.shape[key].options;
    return order.indexOf(model[key] ?? role[key]) - order.indexOf(role[key]);
  };
  return [over("quality") < 0, over("cost") > 0, over("latency") > 0].filter(Boolean).length;
}
