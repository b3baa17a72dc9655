import type { Event } from "../domain/events.ts";
import type { FailureCheck } from "../domain/morning-report.ts";
import type { Run } from "../domain/run.ts";
import { affectsVerdict, Failure, UNREADABLE_CODE_PREFIX, type Verdict } from "../domain/verdict.ts";

/** `stands` is true if the failure is still there at the end of the run. */
type FailureSign = readonly [failure: Failure, text: string, stands: boolean];

const STOPS: Readonly<Record<string, Failure>> = {
  unverified: "false_done",
  budget_exhausted: "budget_burn",
  forbidden_action: "scope_creep",
  too_many_denials: "scope_creep",
};

/** Reports on each of the six failures, including whether it was checked. `verdicts` are the run's, in order. */
export function failuresOf(run: Run, events: readonly Event[], verdicts: readonly Verdict[]): FailureCheck[] {
  const signs = [
    ...events.flatMap((event) => signIn(event, run, events)),
    ...verdicts.flatMap(findingsIn),
    ...(run.not_done ?? []).map(
      (item): FailureSign => ["simplification", `The agent says that it left: ${item}`, true],
    ),
  ];
  const did = (...effects: string[]): boolean =>
    events.some((event) => event.type === "intent" && effects.includes(event.request.effect));
  const isJudged = verdicts.length > 0;
  const isRead = isJudged && !verdicts.at(-1)?.not_checked.some((gap) => gap.startsWith(UNREADABLE_CODE_PREFIX));
  const wasChecked: Readonly<Record<Failure, boolean>> = {
    // If no check had to go from failing to passing, the checks would pass just as well with the task undone.
    false_done: verdicts
      .slice(-1)
      .some(
        ({ kind, criteria }) =>
          ["bug", "feature", "test_only"].includes(kind ?? "") || criteria.some(({ before }) => before === "fail"),
      ),
    simplification: isRead,
    swallowed_error: isRead,
    scope_creep: did("tool", "agent") && events.some(limitsPaths),
    // An agent given as a shell command reports no tool calls to compare.
    loop: did("tool", "agent_tool"),
    budget_burn: did("model", "agent"),
  };
  return Failure.options.map((failure) => {
    const own = signs.filter(([of]) => of === failure);
    const standing = own.filter(([, , stands]) => stands);
    const state =
      standing.length > 0 ? "found" : own.length > 0 ? "corrected" : wasChecked[failure] ? "clear" : "not_checked";
    return { failure, state, seen: [...new Set((standing.length > 0 ? standing : own).map(([, text]) => text))] };
  });
}

/** With every path allowed, no change can be out of scope. */
function limitsPaths(event: Event): boolean {
  return event.type === "planned" && event.plan.steps.every(({ paths }) => !paths.includes("**"));
}

function findingsIn({ findings }: Verdict, index: number, all: readonly Verdict[]): FailureSign[] {
  return findings
    .filter(affectsVerdict)
    .map(({ failure, message, path }) => [failure, path ? `${path}: ${message}` : message, index === all.length - 1]);
}

function signIn(event: Event, { pending }: Run, events: readonly Event[]): FailureSign[] {
  switch (event.type) {
    case "warned":
      return [[failureOf(event), "The agent was warned.", false]];
    case "asked": {
      const { kind, subject } = event.question;
      if (kind !== "scope_expansion") return [];
      const isAllowed = events.some((each) => each.type === "decided" && each.id === event.id);
      const fate = isAllowed ? "was allowed by a person" : subject.finished ? "lies outside the plan" : "was held back";
      return [["scope_creep", `A change to ${String(subject.paths)} ${fate}.`, pending?.id === event.id]];
    }
    case "refused":
    case "outcome":
      return event.objection?.is === "denied"
        ? [["scope_creep", "Something that was not allowed was denied.", false]]
        : [];
    case "ended": {
      const { code = "", message = "" } = event.reason ?? {};
      const failure = code === "no_progress" ? (/new evidence/.test(message) ? "budget_burn" : "loop") : STOPS[code];
      return failure ? [[failure, message, true]] : [];
    }
    default:
      return [];
  }
}

function failureOf({ about }: Event<"warned">): Failure {
  return about === "loop" ? "loop" : "budget_burn";
}
