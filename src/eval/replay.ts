import type { Event } from "../domain/events.ts";
import type { Run } from "../domain/run.ts";
import type { Scenario, ScriptedReply } from "../domain/scenario.ts";
import { inlineText } from "../runs/output/wording.ts";
import { endingOf } from "./expectations.ts";
import { trajectoryOf } from "./trajectory.ts";

/** These lines come from an outage, a crash or the size of a context window, so a replay would not repeat them. */
const TRANSIENT_LINE = /^(?:model|gateway|wait|agent): |: unknown$|^(?:compacted|queued)$/;

/** Derives a scenario's script, user decisions and expectations from a run's trace. */
export function replayOf(
  run: Run,
  events: readonly Event[],
): Pick<Scenario, "script" | "person" | "expect" | "live" | "should_ask"> {
  const roles = new Map<string, string>();
  const script: Record<string, ScriptedReply[]> = {};
  const person: Record<string, string[]> = {};
  const note = <T>(lists: Record<string, T[]>, key: string, entry: T): void => {
    lists[key] = [...(lists[key] ?? []), entry];
  };
  let open: string | undefined;
  for (const event of events) {
    if (event.type === "step_started") roles.set(event.step, event.role);
    if (event.type === "asked") open = event.question.kind;
    if (event.type === "decided") {
      note(person, event.question.kind, event.question.needs === "input" ? (event.answer ?? "") : "approve");
      open = undefined;
    }
    if (event.type !== "outcome" || !("calls" in event.response.output)) continue;
    const { text, calls } = event.response.output;
    const made = calls.map(({ tool, args, raw, problem }) => ({
      tool,
      args: problem ? inlineText(raw) : JSON.parse(inlineText(args)),
    }));
    const [only, ...more] = made;
    note(script, roles.get(event.step) ?? "", {
      text: inlineText(text) || undefined,
      ...(more.length > 0 ? { calls: made } : only),
    });
  }
  if (open) note(person, open, run.reason?.code === "rejected" ? "reject" : "wait");

  // Parallel roles act in no fixed order, so only the milestones of a team run are kept.
  const isMilestone = (line: string): boolean => /^(?:planned|asked|decided|verify:|ended)/.test(line);
  const steps = trajectoryOf(events).filter(
    (line) => !TRANSIENT_LINE.test(line) && (roles.size < 2 || isMilestone(line)),
  );
  return {
    person,
    should_ask: null,
    script: Object.keys(script).length > 0 ? script : undefined,
    expect: { ends: endingOf(run), steps, changed: run.changed },
    live: { ends: run.status === "succeeded" ? "succeeded" : ["succeeded", "needs_input question"] },
  };
}
