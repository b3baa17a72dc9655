import type { CheckResult, Presence, Shipment } from "../../domain/release.ts";

/** The fields that the decisions of jobs and releases have between them. */
export interface OutsideSubject {
  readonly changes: readonly string[];
  readonly item?: string;
  readonly why: string;
  readonly action: string;
  readonly effect: string;
  readonly preview: string;
  readonly key: string;
  readonly commit: string;
  readonly target: string;
  readonly artifact: Shipment;
  readonly profile?: string;
  readonly checks: readonly CheckResult[];
  readonly notes: { readonly text: string; readonly by: string };
  readonly attempt: number;
  readonly presence: Presence;
  readonly exit_code?: number;
}

const SKIPS = "Rejecting skips this item, and the job goes on.";

export const OUTSIDE_KINDS: Readonly<Record<string, (subject: OutsideSubject) => [string, ...string[]]>> = {
  passport: ({ changes }) => ["The passport allows more than it did. Nothing runs until you approve that.", ...changes],
  tool_schema: ({ changes }) => ["An MCP tool has changed. Nothing runs until you approve it again.", ...changes],
  unknown_item: ({ item, why }) => [`What is to be done with ${item}?`, why, SKIPS],
  action: ({ item, action, effect, preview }) => [
    `${action}, for ${item}, ${effect === "irreversible" ? "cannot be undone" : "is seen by others"}. It would:`,
    preview,
    SKIPS,
  ],
  release: ({ commit, target, artifact, profile, checks, notes, attempt }) => [
    `Deploy to ${target}${attempt > 1 ? `, in attempt ${attempt}` : ""}? Approving deploys nothing yet.`,
    `Commit: ${commit}`,
    `Artifact: ${artifact.name} ${artifact.hash}`,
    ...(profile ? [`Profile: ${profile}`] : []),
    ...checks.map(({ command, tests }) => `Passes: ${command}${tests > 0 ? ` (${tests} tests)` : ""}`),
    `Notes, from ${notes.by.startsWith("script/") ? "a scripted model" : notes.by}:`,
    notes.text.replace(/^/gm, "│ "),
  ],
  execute: ({ commit, target }) => [
    "Approved, and not deployed.",
    `To deploy ${commit.slice(0, 8)} to ${target}, run belay release execute RUN`,
  ],
  unknown_outcome: ({ item, action, preview, key, target, presence, exit_code: code }) =>
    item
      ? [
          `${action}, for ${item}, was cut off, and nothing shows whether it happened:`,
          preview,
          `Look for the key ${key}. "done" takes it as done; "retry" does it again, under that key.`,
          SKIPS,
        ]
      : [
          `An attempt was made, and ${target} does not confirm it.`,
          `The command ${code === undefined ? "was cut off" : `exited ${code}`}, and status ${presence === "absent" ? "says that it is not there" : "cannot tell"}.`,
          "See what both printed with belay trace RUN --full",
          `Look for the key ${key}. "check" asks again; "retry" proposes another attempt, under that key.`,
        ],
};
