import type { Run } from "../../domain/run.ts";

interface Row {
  readonly tag: string;
  readonly text: string;
  readonly detail?: string;
  readonly tone?: "green" | "yellow" | "red";
}

const TONES: Readonly<Record<string, Row["tone"]>> = {
  done: "green",
  already: "green",
  deployed: "green",
  parked: "yellow",
  attempted: "yellow",
  stopped: "red",
  failed: "red",
};

/** What a job or a release has done, for the terminal, the report and the page. The items in trouble come first. */
export function deedsOf({ job, release }: Pick<Run, "job" | "release">): Row[] {
  if (job) {
    const rows = job.items.map(({ name, state, note }) => ({
      tag: state,
      text: name,
      detail: note,
      tone: TONES[state],
    }));
    return rows.sort((one, other) => Number(one.tone === "green") - Number(other.tone === "green"));
  }
  if (!release) return [];
  const { stage, commit, target, checks, artifact, key } = release;
  return [
    { tag: stage, text: `${commit} to ${target}`, detail: key ? `key ${key}` : undefined, tone: TONES[stage] },
    ...checks.map(
      ({ command, passed, tests }): Row => ({
        tag: passed ? "pass" : "fail",
        text: command,
        detail: tests > 0 ? `${tests} tests pass` : undefined,
        tone: passed ? "green" : "red",
      }),
    ),
    ...(artifact ? [{ tag: "artifact", text: `${artifact.name} ${artifact.hash}` }] : []),
  ];
}

/** Whether a person switched the sandbox off. A job never has one. */
export function isUnsafe({ sandboxed, workflow }: Pick<Run, "sandboxed" | "workflow">): boolean {
  return !sandboxed && workflow !== "job";
}

export function rowText({ tag, text, detail }: Row): string {
  return `${tag.replace("_", " ")}: ${text}${detail ? ` (${detail})` : ""}`;
}
