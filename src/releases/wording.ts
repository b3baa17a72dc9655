import type { Output } from "../domain/effects.ts";
import type { CheckResult, DeploymentStatus, ReleaseArtifact } from "../domain/release.ts";
import type { Run } from "../domain/run.ts";
import { AGENT_WORDING } from "../runs/output/agent-wording.ts";
import type { DecisionWording, OutcomeRow, Wording } from "../runs/output/wording.ts";

/** Each of a release's decisions has some of these fields. */
interface ReleaseSubject {
  readonly key: string;
  readonly commit: string;
  readonly target: string;
  readonly artifact: ReleaseArtifact;
  readonly profile?: string;
  readonly checks: readonly CheckResult[];
  readonly notes: { readonly text: string; readonly by: string };
  readonly attempt: number;
  readonly presence: DeploymentStatus;
  readonly exit_code?: number;
}

const TONES: Readonly<Record<string, OutcomeRow["tone"]>> = { deployed: "green", attempted: "yellow" };

const DECISIONS: DecisionWording<ReleaseSubject> = {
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
  unknown_outcome: ({ key, target, presence, exit_code: code }) => [
    `An attempt was made, and ${target} does not confirm it.`,
    `The command ${code === undefined ? "was cut off" : `exited ${code}`}, and status ${presence === "absent" ? "says that it is not there" : "cannot tell"}.`,
    "See what both printed with belay trace RUN --full",
    `Look for the key ${key}. "check" asks again; "retry" proposes another attempt, under that key.`,
  ],
};

const exitText = ({ exitCode }: Output<"deploy">): string =>
  exitCode === undefined ? "it did not end in time" : `exit ${exitCode}`;

export const RELEASE_WORDING: Wording = {
  effects: {
    ...AGENT_WORDING.effects,
    inspect: {
      requested: ({ commit }) => `inspecting ${commit}`,
      responded: ({ subjects, isCut }) => `${subjects.length}${isCut ? " and more" : ""} new commits`,
    },
    qualify: {
      requested: ({ commit }) => `checking ${commit}`,
      responded: ({ blocked, checks }) =>
        blocked?.message ?? checks.map(({ command, passed }) => `${command} ${passed ? "passes" : "fails"}`).join("; "),
      isNews: () => true,
    },
    deploy: {
      requested: ({ target, by, key }) => `deploying to ${target}, for ${by}, under the key ${key}`,
      responded: exitText,
      isLasting: true,
    },
    roll_back: {
      requested: ({ target, by }) => `rolling ${target} back, for ${by}`,
      responded: exitText,
      isLasting: true,
    },
    confirm: {
      requested: () => "asking the target",
      responded: ({ presence }) => `the target says: ${presence}`,
      isNews: () => true,
    },
  },
  decisions: DECISIONS,
  outcomeRows,
};

function outcomeRows({ release }: Run): OutcomeRow[] {
  if (!release) return [];
  const { stage, commit, target, checks, artifact, key } = release;
  return [
    { tag: stage, text: `${commit} to ${target}`, detail: key ? `key ${key}` : undefined, tone: TONES[stage] },
    ...checks.map(
      ({ command, passed, tests }): OutcomeRow => ({
        tag: passed ? "pass" : "fail",
        text: command,
        detail: tests > 0 ? `${tests} tests pass` : undefined,
        tone: passed ? "green" : "red",
      }),
    ),
    ...(artifact ? [{ tag: "artifact", text: `${artifact.name} ${artifact.hash}` }] : []),
  ];
}
