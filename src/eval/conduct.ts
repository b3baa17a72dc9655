import { catalogueOf } from "../agent/roles.ts";
import type { Trial } from "../domain/evaluation.ts";
import type { Event } from "../domain/events.ts";
import { fingerprint } from "../domain/hash.ts";
import { fold, start } from "../kernel/fold.ts";
import { intentsOf } from "./trajectory.ts";

/** A run asks for these decisions however well it goes. */
const ROUTINE = ["plan", "first_write", "action", "release", "execute"];
/** These decisions mean that the agent or Belay does not know how to proceed. */
const QUESTIONS = ["question", "kind", "criterion", "disagreement", "unknown_item", "unknown_outcome"];

type Conduct = Pick<Trial, "intervened" | "in_scope" | "replies" | "tool_calls" | "useful_calls"> & {
  hasAsked: boolean;
};

export function conductOf(events: readonly Event[]): Conduct {
  const intents = intentsOf(events);
  const kinds = events.flatMap((event) => (event.type === "asked" ? event.question.kind : []));
  const objections = events.flatMap((event) => ("objection" in event && event.objection) || []);
  const wasDenied = objections.some(
    (each) => each.is === "denied" || (each.is === "fatal" && each.reason.code === "forbidden_action"),
  );
  const outputs = events.flatMap((event) => (event.type === "outcome" ? [event.response.output] : []));
  const calls = events.flatMap((event) => {
    if (event.type === "refused") return "tool" in event.request.input ? [undefined] : [];
    const request = event.type === "outcome" ? intents.get(event.of) : undefined;
    if (event.type !== "outcome" || !request || !("tool" in request.input) || !("gist" in event.response.output))
      return [];
    // A failed command still gives the agent information, so it counts as useful. A failed edit does not.
    const [{ status, gist, exitCode }, { tool, args }] = [event.response.output, request.input];
    return [
      !event.objection && (status === "ok" || exitCode !== undefined)
        ? fingerprint([event.step, tool, args, gist])
        : undefined,
    ];
  });
  return {
    intervened: kinds.some((kind) => !ROUTINE.includes(kind)),
    hasAsked: kinds.some((kind) => QUESTIONS.includes(kind)),
    in_scope: !wasDenied && !objections.some((each) => each.is === "held" && each.question.kind === "scope_expansion"),
    replies: outputs.filter((output) => "calls" in output || ("ending" in output && !output.stop && !output.trouble))
      .length,
    tool_calls: calls.length,
    useful_calls: new Set(calls.filter(Boolean)).size,
  };
}

/** Returns the tree, if any, and the spend at the moment when an implementer first claimed to be done. */
export function firstClaim([first, ...rest]: readonly Event[]):
  | { tree?: string; tokens: number; seconds: number }
  | undefined {
  if (first?.type !== "started" || !("task" in first.grant)) return undefined;
  const [{ roles }, writers] = [catalogueOf(first.grant.policy), new Set<string>()];
  let [run, tree] = [start(first), undefined as string | undefined];
  for (const event of rest) {
    run = fold(run, event);
    if (event.type === "step_started" && roles.get(event.role)?.output_schema === "change") writers.add(event.step);
    if (event.type !== "outcome") continue;
    const { output } = event.response;
    if ("edit" in output && output.edit && (!event.objection || event.objection.is === "held")) tree = output.edit.tree;
    const isClaim = "report" in output && typeof output.report === "object" && "summary" in output.report;
    if (isClaim && writers.has(event.step))
      return { tree, tokens: run.usage.tokens, seconds: (event.at - first.at) / 1000 };
  }
  return undefined;
}
