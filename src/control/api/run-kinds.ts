import { changeKind } from "../../change/api/run-kind.ts";
import type { Summary } from "../../domain/run.ts";
import { jobKind } from "../../jobs/api/run-kind.ts";
import { incompatible } from "../../kernel/journal.ts";
import { releaseKind } from "../../releases/api/run-kind.ts";
import type { RunKind, RunsOf } from "../../runs/api/run-kind.ts";
import type { RunStore } from "../../runs/api/run-store.ts";
import { AGENT_WORDING } from "../../runs/output/agent-wording.ts";
import type { Wording } from "../../runs/output/wording.ts";

const RUN_KINDS = [changeKind, jobKind, releaseKind];

/** The state's type is dropped. A journal is only ever given back to the kind that opened it. */
function kindNamed(workflow: string): RunKind | undefined {
  return RUN_KINDS.find(({ name }) => name === workflow) as RunKind | undefined;
}

export function runsOfKind(runStore: RunStore, { run, workflow: name }: Summary): RunsOf {
  const workflow = kindNamed(name);
  if (!workflow) throw incompatible(run);
  return { ...runStore, workflow };
}

/** A run whose workflow only a later version of Belay has is still described, in general words. */
export function wordingOf({ workflow }: { readonly workflow: string }): Wording {
  return kindNamed(workflow)?.wording ?? AGENT_WORDING;
}
