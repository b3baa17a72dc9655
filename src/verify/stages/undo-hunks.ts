import type { Hunk, Tree } from "../../domain/ports/workspace.ts";
import type { Observation } from "../../domain/verdict.ts";
import { counted, excerpt } from "../../text/excerpt.ts";
import type { Contribution } from "../contribution.ts";
import { isManifest } from "../dependencies/dependencies.ts";
import { type ChangedFile, isProse } from "../diff.ts";
import { type CommandRun, type Experiment, runOf } from "../experiments/experiment.ts";
import type { ExperimentRunner } from "../experiments/experiment-runner.ts";
import { sameCode, withTestsOf } from "../syntax/tests.ts";
import type { CheckStage, StageContext } from "./check-stage.ts";

const MAX_HUNKS = 50;

interface Reversal {
  readonly path: string;
  readonly line?: number;
  /** The file with the hunk undone; null if the hunk is all of a new file. */
  readonly text: string | null;
  readonly lines: string;
}

/** Undoes each hunk of code in turn, and reports the hunks whose absence no check notices. */
export const deepStage: CheckStage = { applies: ({ request }) => request.deep === true, run: probeHunks };

async function probeHunks({ split, matrix: { b }, experiments }: StageContext): Promise<Contribution> {
  const hunks = split.code
    .filter(({ path }) => !isProse(path) && !isManifest(path))
    .flatMap((file) => file.hunks.map((hunk) => ({ file, hunk })));
  const reversals: Reversal[] = [];
  let examined = 0;
  for (const { file, hunk } of hunks) {
    if (reversals.length === MAX_HUNKS) break;
    reversals.push(...reverse(file, hunk));
    examined++;
  }

  const unnoticed = new Set<Reversal>();
  const queue = reversals.entries();
  const work = async (): Promise<void> => {
    for (const [index, reversal] of queue) {
      const label = `the change without hunk ${index + 1} of ${reversals.length}`;
      const { runs } = await experiments.run({
        label,
        tree: await without(reversal, b, experiments),
        dependenciesOf: b.spec.tree,
      });
      if (runs.every((run) => endsAlike(run, runOf(b, run.command)))) unnoticed.add(reversal);
    }
  };
  await experiments.both(work, work);
  const left = hunks.length - examined;
  return {
    observations: reversals.filter((reversal) => unnoticed.has(reversal)).map(describe),
    notChecked: left > 0 ? [`${counted(left, "hunk")}: --deep undoes only the first ${MAX_HUNKS}.`] : [],
  };
}

/** Returns nothing for a hunk that changes only comments, layout or inline tests. */
function reverse({ path, before, after }: ChangedFile, hunk: Hunk): Reversal[] {
  const linesOf = (text = ""): string[] => text.split(/(?<=\n)/);
  const indexOf = (start: number, count: number): number => (count === 0 ? start : start - 1);
  const [from, at] = [indexOf(hunk.beforeStart, hunk.beforeCount), indexOf(hunk.afterStart, hunk.afterCount)];
  const removed = linesOf(before).slice(from, from + hunk.beforeCount);
  const lines = linesOf(after);
  const added = lines.slice(at, at + hunk.afterCount);
  const undone = [...lines.slice(0, at), ...removed, ...lines.slice(at + hunk.afterCount)].join("");
  const text = before === undefined || after === undefined ? undone : withTestsOf(path, undone, after);
  if (sameCode(path, text, after ?? "")) return [];
  const shown = [...removed.map((line) => `- ${line.trimEnd()}`), ...added.map((line) => `+ ${line.trimEnd()}`)];
  const line = after === undefined ? undefined : Math.max(1, hunk.afterStart);
  return [{ path, line, text: before === undefined ? null : text, lines: shown.join("\n") }];
}

function without({ path, text }: Reversal, b: Experiment, { project }: ExperimentRunner): Promise<Tree> {
  return project.repository.compose(b.spec.tree, new Map([[path, text === null ? null : Buffer.from(text)]]));
}

function endsAlike(run: CommandRun, whole: CommandRun | undefined): boolean {
  const passes = ({ tests }: CommandRun): number => tests.filter((test) => test.status === "pass").length;
  return !run.unprepared && run.end === whole?.end && run.exitCode === whole.exitCode && passes(run) >= passes(whole);
}

function describe({ path, line, lines }: Reversal): Observation {
  return {
    rule: "untested-hunk",
    failure: "false_done",
    severity: "note",
    path,
    line,
    message: "With this hunk undone, every check ends as before.",
    why: "The checks say nothing about it: it is untested, or it changes no behaviour.",
    detail: excerpt(lines),
  };
}
