import type { Request } from "../domain/effects.ts";
import type { CommitDraft, Tree } from "../domain/ports/workspace.ts";
import { executeEffect, recover } from "../kernel/execute-effect.ts";
import type { Effect } from "../kernel/workflow.ts";
import { pathRules } from "../policy/paths.ts";
import { verifyEffect } from "./check-effects.ts";
import type { ChangeContext } from "./context.ts";
import { RUN_STEP_ID } from "./state.ts";

/** Returns an executor for the effects that a user requests after a run ends. */
export async function postRunEffects(
  context: ChangeContext,
  signal: AbortSignal,
): Promise<(request: Request) => Promise<void>> {
  const effects = { verify: verifyEffect(context), apply: applyEffect(context), branch: branchEffect(context) };
  await recover(context.journal, effects);
  return (request) => executeEffect(context.journal, effects, RUN_STEP_ID, request, signal);
}

export function checkoutOf({ project, journal }: ChangeContext): Promise<Tree> {
  return project.repository.workingTree(pathRules(journal.state.grant.policy).forbidden);
}

function applyEffect(context: ChangeContext): Effect<"apply"> {
  return {
    timed: false,
    async execute({ from, to }) {
      await context.project.repository.updateWorkingTree(from, to);
      return { output: {} };
    },
    reconcile: async ({ to }) => ((await checkoutOf(context)) === to ? {} : undefined),
  };
}

function branchEffect({ journal, project: { repository } }: ChangeContext): Effect<"branch"> {
  return {
    timed: false,
    async execute({ name, tree, unverified }) {
      const { grant, verdict } = journal.state;
      const id = journal.id.slice(0, 8);
      const judged = verdict?.tree === tree ? `${verdict.verdict}: ${verdict.summary}` : "none";
      const commitMessage = `${grant.task.title}\n\nBelay's verdict${unverified ? ", overruled" : ""}: ${judged}\n\nBelay-Run: ${journal.id}\n`;
      // An uncommitted base gets its own commit, so that the last commit holds only the run's diff.
      const isCommitted = (await repository.resolve(grant.base.commit)).tree === grant.base.tree;
      const start: CommitDraft[] = isCommitted
        ? []
        : [{ tree: grant.base.tree, message: `Add the work that run ${id} started from\n` }];
      const commit = await repository.branch(name, grant.base.commit, [...start, { tree, message: commitMessage }]);
      return { output: { name, commit } };
    },
    async reconcile({ name, tree }) {
      const tip = await repository.tip(name);
      return tip?.tree === tree ? { name, commit: tip.commit } : undefined;
    },
  };
}
