import { resolve } from "node:path";
import { Plan } from "../../domain/plan.ts";
import { checkFileAs } from "./document.ts";
import { readBytes, toText } from "./text.ts";

/** Bad syntax and unknown keys throw. Other mistakes are returned as problems, which block the plan's run. */
export async function readPlan(path: string, cwd: string): Promise<{ plan: Plan } | { problems: string[] }> {
  const text = toText(await readBytes(resolve(cwd, path), path), path);
  const result = checkFileAs({ schema: Plan, name: "plan" }, text, path);
  return "value" in result ? { plan: result.value } : result;
}
