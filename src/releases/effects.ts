import type { ModelContext } from "../agent/context.ts";
import type { Conversation } from "../agent/conversation.ts";
import { modelEffect, waitEffect } from "../agent/model-effect.ts";
import { finishAnswer } from "../agent/simple-loop.ts";
import { resultOf } from "../agent/tools/support/answer.ts";
import type { Effects } from "../kernel/workflow.ts";
import { inspectEffect, qualifyEffect, type ReleaseContext } from "./prepare-effects.ts";
import { confirmEffect, type TargetContext } from "./target-effects.ts";

/** The driver never deploys or rolls back. Those two effects are listed only so that it can recover from a crash. */
export function effectsOf(context: ReleaseContext & TargetContext, model: ModelContext["model"]): Effects {
  const { journal, secrets } = context;
  const { artifacts } = journal;
  const unreachable = { timed: false, execute: () => Promise.reject(new Error("No workflow changes a target.")) };
  return {
    inspect: inspectEffect(context),
    qualify: qualifyEffect(context),
    confirm: confirmEffect(context),
    deploy: unreachable,
    roll_back: unreachable,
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
        return { output: resultOf(finishAnswer(summary, artifacts, secrets), { artifacts, secrets }) };
      },
    },
  };
}
