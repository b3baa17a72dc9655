import { AGENT_WORDING } from "../runs/output/agent-wording.ts";
import type { DecisionWording, OutcomeRow, Wording } from "../runs/output/wording.ts";

/** Each of a job's decisions has some of these fields. */
interface JobSubject {
  readonly changes: readonly string[];
  readonly item: string;
  readonly why: string;
  readonly action: string;
  readonly effect: string;
  readonly preview: string;
  readonly key: string;
}

const SKIPS = "Rejecting skips this item, and the job goes on.";
const TONES: Readonly<Record<string, OutcomeRow["tone"]>> = {
  done: "green",
  already: "green",
  parked: "yellow",
  stopped: "red",
  failed: "red",
};

const DECISIONS: DecisionWording<JobSubject> = {
  passport: ({ changes }) => ["The passport allows more than it did. Nothing runs until you approve that.", ...changes],
  tool_schema: ({ changes }) => ["An MCP tool has changed. Nothing runs until you approve it again.", ...changes],
  unknown_item: ({ item, why }) => [`What is to be done with ${item}?`, why, SKIPS],
  action: ({ item, action, effect, preview }) => [
    `${action}, for ${item}, ${effect === "irreversible" ? "cannot be undone" : "is seen by others"}. It would:`,
    preview,
    SKIPS,
  ],
  unknown_outcome: ({ item, action, preview, key }) => [
    `${action}, for ${item}, was cut off, and nothing shows whether it happened:`,
    preview,
    `Look for the key ${key}. "done" takes it as done; "retry" does it again, under that key.`,
    SKIPS,
  ],
};

export const JOB_WORDING: Wording = {
  effects: {
    ...AGENT_WORDING.effects,
    enrol: { requested: ({ actions }) => `taking up the passport: ${Object.keys(actions).join(", ")}` },
    observe: {
      requested: () => "reading the source",
      responded: (output) => ("blocked" in output ? output.blocked.message : `${output.items.length} new items`),
    },
    prove: {
      requested: ({ item, when }) => `checking the proofs of ${item}, ${when} acting`,
      responded: ({ stop, failures }) => stop?.message ?? (failures.join(" ") || "all hold"),
    },
    settle: { requested: ({ item, fate, note }) => `${item}: ${fate}${note && ` (${note})`}`, isLasting: true },
  },
  decisions: { ...AGENT_WORDING.decisions, ...DECISIONS },
  // The items that need attention come first.
  outcomeRows: ({ job }) =>
    (job?.items ?? [])
      .map(({ name, state, note }) => ({ tag: state, text: name, detail: note, tone: TONES[state] }))
      .sort((one, other) => Number(one.tone === "green") - Number(other.tone === "green")),
};
