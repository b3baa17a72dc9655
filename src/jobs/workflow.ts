import type { Workflow } from "../kernel/workflow.ts";
import { fold, start } from "./fold.ts";
import { next } from "./next.ts";
import { budgetOf, type JobState } from "./state.ts";

/** Works on each item of a source until the passport's proofs hold for it. */
export const job: Workflow<JobState> = {
  name: "job",
  version: 1,
  start,
  fold,
  next,
  budget: budgetOf,
  describe: ({ grant, items }, { pending }) => ({
    job: {
      agent_id: grant.passport.agent_id,
      passport: grant.file,
      items: [...items].map(([step, { item, end }]) => {
        const asked = pending.find((each) => each.step === step)?.question.kind.replace("_", " ");
        const state = end?.fate ?? (asked ? "parked" : "open");
        return { name: item.name, key: item.key, state, note: end?.note ?? asked ?? "" };
      }),
    },
  }),
  rewordReason({ grant }, { code }) {
    const again = `belay job run ${grant.file} takes what is not done.`;
    if (code === "budget_exhausted") return { next: `${again} The budget is in its bindings.` };
    return ["cancelled", "rejected", "too_many_denials", "model_error"].includes(code) ? { next: again } : {};
  },
};
