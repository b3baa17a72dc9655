import type { ModelContext } from "../agent/context.ts";
import type { Conversation } from "../agent/conversation.ts";
import { modelEffect, waitEffect } from "../agent/model-effect.ts";
import { handedIn } from "../agent/simple-loop.ts";
import { resultOf } from "../agent/tools/answer.ts";
import type { Effects } from "../kernel/workflow.ts";
import { inspectEffect, qualifyEffect, type ReleaseContext } from "./prepare-effects.ts";
import { confirmEffect, type Destination } from "./target.ts";

/** What the driver has. The two effects that change a target are here only so that a crash in one can be settled. */
export function effectsOf(context: ReleaseContext & Destination, model: ModelContext["model"]): Effects {
  const { journal, secrets } = context;
  const { artifacts } = journal;
  const barred = { timed: false, execute: () => Promise.reject(new Error("No workflow changes a target.")) };
  return {
    inspect: inspectEffect(context),
    qualify: qualifyEffect(context),
    confirm: confirmEffect(context),
    deploy: barred,
    roll_back: barred,
    wait: waitEffect(journal.deps.clock),
    model: {
      ...modelEffect({
        root: journal.state.grant.repository,
        artifacts,
        secrets,
        model,
        conversation: () => journal.state.conversation as Conversation,
        replies: () => journal.state.modelUsage.replies,
      }),
      timed: false,
    },
    tool: {
      timed: false,
      authorize: async ({ problem }) => (problem ? { is: "invalid", why: problem } : undefined),
      async execute({ args }) {
        const { summary } = JSON.parse(await artifacts.text(args));
        return { output: resultOf(handedIn(summary, artifacts, secrets), { artifacts, secrets }) };
      },
    },
  };
}
