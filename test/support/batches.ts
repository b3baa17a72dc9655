import { DEFAULT_BUDGET } from "../../src/domain/budget.ts";
import { ZERO_USAGE } from "../../src/kernel/fold.ts";

const NONE = ["reason", "pending", "verdict", "branch", "audit", "queue", "revises", "ended_at"];
const FALSE = ["scripted", "priced", "sandboxed", "applied"];
const BLANK = ["workflow", "title", "repository", "model", "created_at", "updated_at"];
const all = (keys, value) => Object.fromEntries(keys.map((key) => [key, value]));

export const summaryOf = (run, more) => ({
  ...all(NONE, null),
  ...all(FALSE, false),
  ...all(BLANK, ""),
  ...all(["changed", "spend", "providers"], []),
  run,
  status: "running",
  usage: ZERO_USAGE,
  budget: DEFAULT_BUDGET,
  level: 6,
  ...more,
});

export const batchOf = (run, seq, events, more) => ({
  seq,
  events,
  head: `after ${seq + events.length - 1}`,
  artifacts: new Map(),
  summary: summaryOf(run),
  flush: true,
  read: [],
  ...more,
});
