import { z } from "zod";
import { FINISH_SCHEMAS } from "../../agent/finish-schemas.ts";
import { Bindings } from "../../domain/bindings.ts";
import { BelayError } from "../../domain/error.ts";
import { Evaluation } from "../../domain/evaluation.ts";
import { Morning } from "../../domain/morning-report.ts";
import { Passport } from "../../domain/passport.ts";
import { Plan } from "../../domain/plan.ts";
import { Policy } from "../../domain/policy.ts";
import { Role } from "../../domain/role.ts";
import { StepMessage } from "../../domain/role-report.ts";
import { Run } from "../../domain/run.ts";
import { Configuration, Prompts, ScenarioFile } from "../../domain/scenario.ts";
import { Settings } from "../../domain/settings.ts";
import { TaskFrontMatter } from "../../domain/task.ts";
import { Verdict } from "../../domain/verdict.ts";

const SCHEMAS = new Map<string, z.ZodType>(
  Object.entries({
    ...FINISH_SCHEMAS,
    policy: Policy,
    task: TaskFrontMatter,
    plan: Plan,
    settings: Settings,
    passport: Passport,
    bindings: Bindings,
    scenario: ScenarioFile,
    configuration: Configuration,
    prompts: Prompts,
    evaluation: Evaluation,
    run: Run,
    verdict: Verdict,
    report: Morning,
    role: Role,
    message: StepMessage,
  }),
);

export const SCHEMA_NAMES: readonly string[] = [...SCHEMAS.keys()];

/** Returns the JSON Schema of a file that people write, or of JSON that Belay prints. */
export function schema(name: string): Record<string, unknown> {
  const found = SCHEMAS.get(name.trim().toLowerCase());
  if (found) return z.toJSONSchema(found, { io: "input" });
  throw new BelayError("usage", "usage", `There is no schema "${name}".`, `Give one of ${SCHEMA_NAMES.join(", ")}.`);
}
