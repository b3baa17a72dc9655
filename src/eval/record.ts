import type { Event } from "../domain/events.ts";
import type { Run } from "../domain/run.ts";
import type { Scenario, ScriptedReply } from "../domain/scenario.ts";
import { wordsOf } from "../runs/output/wording.ts";
import { endingOf } from "./golden.ts";
import { trajectoryOf } from "./trajectory.ts";

/** What came from an outage, a crash or the size of a window, and so would not come again. */
const ACCIDENT = /^(?:model|gateway|wait|agent): |: unknown$|^(?:compacted|queued)$/;

/** What a trace says of the model, the person and the course of a run, as a scenario's keys. */
export function replayOf(
  run: Run,
  events: readonly Event[],
): Pick<Scenario, "script" | "person" | "expect" | "live" | "should_ask"> {
  const [roles, script, person] = [
    new Map<string, string>(),
    {} as Record<string, ScriptedReply[]>,
    {} as Record<string, string[]>,
  ];
  const note = <T>(book: Record<string, T[]>, key: string, entry: T): void => {
    book[key] = [...(book[key] ?? []), entry];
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
      args: problem ? wordsOf(raw) : JSON.parse(wordsOf(args)),
    }));
    const [only, ...more] = made;
    note(script, roles.get(event.step) ?? "", {
      text: wordsOf(text) || undefined,
      ...(more.length > 0 ? { calls: made } : only),
    });
  }
  if (open) note(person, open, run.reason?.code === "rejected" ? "reject" : "wait");

  // Roles that work side by side come in no fixed order, so of a team only the milestones are kept.
  const isMilestone = (line: string): boolean => /^(?:planned|asked|decided|verify:|ended)/.test(line);
  const steps = trajectoryOf(events).filter((line) => !ACCIDENT.test(line) && (roles.size < 2 || isMilestone(line)));
  return {
    person,
    should_ask: null,
    script: Object.keys(script).length > 0 ? script : undefined,
    expect: { ends: endingOf(run), steps, changed: run.changed },
    live: { ends: run.status === "succeeded" ? "succeeded" : ["succeeded", "needs_input question"] },
  };
}
