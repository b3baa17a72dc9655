import { recordCallResult, refuseLastResult, unansweredCall } from "../agent/conversation.ts";
import type { DependencyChange } from "../domain/dependency.ts";
import type { Event } from "../domain/events.ts";
import type { Report } from "../domain/role-report.ts";
import { literalGlob } from "../policy/paths.ts";
import { type ChangeState, candidateOf, RUN_STEP_ID, withStep } from "./state.ts";

/** Handles a rejected write: the edit is undone, the agent is told why, and the run continues. */
export function foldRefusal(before: ChangeState, { step, by, reason }: Event<"declined">): ChangeState {
  const stepState = before.steps.get(step);
  if (!stepState?.asked) return before;
  const {
    conversation,
    held,
    asked: { kind, subject },
  } = stepState;
  const paths =
    kind === "dependency"
      ? [...new Set((subject.dependencies as DependencyChange[]).map(({ file }) => file))]
      : (subject.paths as string[]);
  const refused = kind === "scope_expansion" ? [...before.refused, ...paths.map(literalGlob)] : before.refused;
  const state = { ...before, refused };
  const why = (undone: readonly string[]): string =>
    `${by} refused the change to ${paths.join(", ")}${reason ? `, saying: ${reason}` : "."}\nUndone: ${undone.join(", ")}. Go on without it, or call ask_human.`;
  if (!held) return withStep(state, step, { undo: { paths, why: why(paths) } });

  const result = { status: "denied", text: why(held.touched) } as const;
  const isExternal = state.grant.agent !== undefined && conversation.brief.role.output_schema === "change";
  const told =
    isExternal && unansweredCall(conversation)
      ? recordCallResult(conversation, result)
      : refuseLastResult(conversation, held.tree, result);
  return withStep(state, step, { held: undefined, conversation: told });
}

/**
 * Records a writing step's `finish`. Its earlier `not_done` items stay until it changes the tree and gives a new list,
 * so that calling `finish` again cannot drop them.
 */
export function foldReport(state: ChangeState, step: string, { summary, not_done: items }: Report): ChangeState {
  const { tree } = state.steps.get(step)?.held ?? candidateOf(state, step);
  const notDoneByStep = new Map(state.notDoneByStep);
  // This step inherits the `not_done` items of an earlier run, and of steps that a new plan dropped.
  const inherited = [...notDoneByStep].filter(([id]) => id === step || id === RUN_STEP_ID || !state.steps.has(id));
  const kept = inherited.filter(([, earlier]) => items === undefined || earlier.tree === tree);
  for (const [id] of inherited) notDoneByStep.delete(id);
  const all = [...new Set([...kept.flatMap(([, earlier]) => earlier.items), ...(items ?? [])])];
  const since = items?.length ? tree : (kept[0]?.[1].tree ?? tree);
  if (all.length > 0) notDoneByStep.set(step, { items: all, tree: since });
  return { ...state, summary, notDoneByStep };
}
