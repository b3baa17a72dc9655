import type { ModelContext } from "../agent/context.ts";
import type { Conversation } from "../agent/conversation.ts";
import { modelEffect, waitEffect } from "../agent/model-effect.ts";
import { fingerprint } from "../domain/hash.ts";
import type { Effect, Effects } from "../kernel/workflow.ts";
import { actionEffect } from "./action-effect.ts";
import type { JobContext } from "./context.ts";
import { mark, markTried } from "./ledger.ts";
import { addedPermissions } from "./passport.ts";
import { proveEffect } from "./proofs.ts";
import { observeEffect } from "./source.ts";
import { itemAt } from "./state.ts";

export function effectsOf(context: JobContext, model: ModelContext["model"], signal: AbortSignal): Effects {
  const { journal, secrets } = context;
  return {
    enrol: enrolEffect(context),
    observe: observeEffect(context),
    prove: proveEffect(context),
    tool: actionEffect(context, signal),
    settle: settleEffect(context),
    wait: waitEffect(journal.deps.clock),
    model: modelEffect({
      root: journal.state.grant.repository,
      artifacts: journal.artifacts,
      secrets,
      model,
      conversation: (step) => itemAt(journal.state, step).conversation as Conversation,
      replies: () => journal.state.modelUsage.replies,
    }),
  };
}

/** An agent's first run records its powers. Later runs may narrow them freely, but widening them needs approval. */
function enrolEffect({ ledger }: JobContext): Effect<"enrol"> {
  return {
    timed: false,
    async authorize(powers) {
      const { passport, tools } = addedPermissions((await ledger.read()).powers ?? powers, powers);
      if (passport.length + tools.length === 0) return undefined;
      const kind = passport.length > 0 ? "passport" : "tool_schema";
      return { is: "held", question: { kind, needs: "approval", subject: { changes: [...passport, ...tools] } } };
    },
    async execute(powers) {
      await ledger.add((kept) =>
        kept.powers && fingerprint(kept.powers) === fingerprint(powers) ? undefined : { type: "enrolled", powers },
      );
      return { output: {} };
    },
  };
}

/** Records an item's result. An item that is done, or that a person skipped, is not taken again. */
function settleEffect(context: JobContext): Effect<"settle"> {
  return {
    timed: false,
    async execute({ fate }, { step }) {
      const { item } = itemAt(context.journal.state, step);
      if (fate === "done" || fate === "already") await mark(context, item.key, "done");
      else if (fate === "skipped") await mark(context, item.key, fate);
      else await markTried(context, item);
      return { output: {} };
    },
  };
}
