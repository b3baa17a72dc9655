import type { Event } from "../domain/events.ts";
import { fold, start } from "../kernel/fold.ts";
import { describeEvent, taskIn, textsOf } from "../runs/output/events.ts";
import { inlineText, type Wording } from "../runs/output/wording.ts";
import { oneLine } from "../text/paint.ts";

const MAX_ENTRIES = 400;
const MAX_POINTS = 200;
const MAX_LINE_CHARS = 300;
const MAX_LOG_CHARS = 8000;
const TROUBLES = ["refused", "unknown", "warned", "handed_back"];

interface TimelineStep {
  readonly id: string;
  readonly role: string;
  readonly goal?: string;
  readonly paths: readonly string[];
  readonly state: "ahead" | "begun" | "done";
}

export interface TimelineEntry {
  readonly seq: number;
  readonly at: number;
  readonly step?: string;
  readonly text: string;
  readonly result?: string;
  /** Holds the output of the model, a tool or a check. */
  readonly log?: string;
  readonly isTrouble: boolean;
}

export interface SpendPoint {
  readonly at: number;
  readonly model_calls: number;
  readonly tokens: number;
  readonly cost_usd: number;
}

export interface Timeline {
  readonly task: string;
  readonly goal?: string;
  readonly stages: readonly TimelineStep[];
  /** Holds the latest entries. `earlier` counts the rest. */
  readonly entries: readonly TimelineEntry[];
  readonly earlier: number;
  readonly spend: readonly SpendPoint[];
}

/** `events` must come from `trace`, which inlines their texts. */
export function timelineOf(events: readonly Event[], wording: Wording): Timeline {
  const [first] = events;
  const plan = events.findLast((event) => event.type === "planned")?.plan;
  const stateOf = (id: string): TimelineStep["state"] => {
    const last = events.findLast(
      (event) =>
        ((event.type === "step_started" || event.type === "handed_back" || event.type === "message") &&
          event.step === id) ||
        (event.type === "message" && event.status === "vetoed" && event.recipient.includes(id)),
    );
    return !last ? "ahead" : last.type === "message" && last.status === "done" ? "done" : "begun";
  };
  const entries = entriesIn(events, wording);
  return {
    task: first?.type === "started" ? inlineText(taskIn(first)) : "",
    goal: plan?.goal,
    stages:
      plan?.steps.map(({ id, agent: role, goal, paths }) => ({ id, role, goal, paths, state: stateOf(id) })) ?? [],
    entries: entries.slice(-MAX_ENTRIES),
    earlier: Math.max(entries.length - MAX_ENTRIES, 0),
    spend: spendOver(events),
  };
}

/** An effect and its outcome make one entry. A reply with only tool calls is omitted, since the calls follow it. */
function entriesIn(events: readonly Event[], wording: Wording): TimelineEntry[] {
  const outcomes = new Map(events.flatMap((event) => (event.type === "outcome" ? [[event.of, event] as const] : [])));
  return events.flatMap((event) => {
    if (event.type === "claimed" || event.type === "outcome") return [];
    const outcome = outcomes.get(event.seq);
    const output = outcome?.response.output;
    return output && "calls" in output && output.calls.length > 0 && output.text === ""
      ? []
      : entryOf(event, wording, outcome);
  });
}

function entryOf(event: Event, wording: Wording, outcome?: Event<"outcome">): TimelineEntry {
  const last = outcome ?? event;
  const log = last.type === "started" ? "" : textsOf(last).map(inlineText).filter(Boolean).join("\n");
  const half = MAX_LOG_CHARS / 2;
  return {
    seq: event.seq,
    at: event.at,
    step: "step" in event ? event.step : undefined,
    text: oneLine(describeEvent(event, wording), MAX_LINE_CHARS),
    result: outcome && oneLine(describeEvent(outcome, wording), MAX_LINE_CHARS),
    log: (log.length > MAX_LOG_CHARS ? `${log.slice(0, half)}\n…\n${log.slice(-half)}` : log) || undefined,
    isTrouble: TROUBLES.includes(event.type) || outcome?.objection !== undefined,
  };
}

/** Samples the spend after each event at which no tokens are reserved. */
function spendOver([first, ...rest]: readonly Event[]): SpendPoint[] {
  if (first?.type !== "started") return [];
  const points: SpendPoint[] = [];
  let run = start(first);
  for (const event of rest) {
    if (run.ended) break;
    run = fold(run, event);
    const { model_calls: calls, tokens, cost_usd: cost } = run.usage;
    const isSettled = !run.inFlight.some(({ spent }) => spent?.tokens);
    if (isSettled && event.type !== "queued") points.push({ at: event.at, model_calls: calls, tokens, cost_usd: cost });
  }
  const stride = Math.ceil(points.length / MAX_POINTS);
  return points.filter((_point, index) => index % stride === 0 || index === points.length - 1);
}
