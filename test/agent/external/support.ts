import * as belay from "../../../src/index.ts";
import { BUG, FIXED, SOURCE } from "../../support/project.ts";

export const KEY = "canary-7c41e09b52d6";
export const MENDED = SOURCE.replace(BUG, FIXED);

export function runWith(shop, { plan, ...options }) {
  const given = plan && shop.beside("plan.json", plan);
  return belay.run("Coupons are taxed", { ...shop.place, kind: "bug", yes: true, plan: given, ...options });
}

/** What came of each effect of one name. */
export async function outputs(shop, run, name) {
  const responses = (await shop.events(run, "outcome")).map(({ response }) => response);
  return responses.filter(({ effect }) => effect === name).map(({ output }) => output);
}

export const textOf = (said) => said.text ?? said;
