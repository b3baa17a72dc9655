import type { Grant } from "../../domain/grant.ts";
import { fingerprint } from "../../domain/hash.ts";
import type { Reason } from "../../domain/reason.ts";
import type { Settings } from "../../domain/settings.ts";
import type { Journal } from "../../kernel/journal.ts";
import { type AgentConfiguration, openAdmissions, whyNotAdmitted } from "../admission.ts";
import type { ChangeState } from "../state.ts";
import { versionsOf } from "./prompts.ts";

type AdmissionRequest = Pick<Grant, "repository" | "models" | "agent" | "prompts" | "checkout">;

/** Describes what needs admission. It uses this version's prompts and tools, not those that the run began with. */
export function configurationOf(
  { repository, models, agent, prompts, checkout }: AdmissionRequest,
  { agents }: Settings,
): AgentConfiguration {
  const model = fingerprint(
    [models.map(({ id, baseUrl, roles }) => [id, baseUrl, roles]), agent, agent && agents[agent.name]],
    12,
  );
  return { repository, model, ...versionsOf(prompts), policy: checkout.policy };
}

export async function admissionRefusal(
  { state, deps }: Journal<ChangeState>,
  settings: Settings,
): Promise<Reason | undefined> {
  const { policy, grant, checkout } = state;
  if (!policy.require_admission || grant.reviewed) return undefined;
  const why = grant.sandboxed
    ? whyNotAdmitted(await openAdmissions(deps).read(), configurationOf({ ...grant, checkout }, settings), policy.level)
    : "No admission applies to a run without the sandbox.";
  const next = `Run belay eval admit --level ${policy.level} with this run's model or agent, then try again.`;
  return why === undefined
    ? undefined
    : { code: "not_admitted", message: `belay.yaml requires a current admission. ${why}`, next };
}
