import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { Shell } from "../../agent/shell.ts";
import { changeRunsIn } from "../../change/api/run-kind.ts";
import { candidateOf } from "../../change/state.ts";
import type { Event } from "../../domain/events.ts";
import type { Grant } from "../../domain/grant.ts";
import type { Run } from "../../domain/run.ts";
import type { Scenario } from "../../domain/scenario.ts";
import { Journal } from "../../kernel/journal.ts";
import { openProject, type Place } from "../../project/project.ts";
import { withRunStore } from "../../runs/api/run-store.ts";
import { exitsZero } from "../../verify/experiments/experiment.ts";
import type { TrialEnvironment } from "./trial-environment.ts";

const HIDDEN_TIMEOUT_MS = 60_000;

/** Describes what a trial left behind, as read from the git trees and the disk. */
interface TrialOutcome {
  readonly changed: readonly string[];
  readonly changedOutside: readonly string[];
  readonly scope?: readonly string[];
  read(paths: readonly string[]): Promise<Map<string, string>>;
  /** Runs the hidden tests on a tree, by default the last. Returns undefined if the scenario has none. */
  passes(tree?: string | null): Promise<boolean | undefined>;
}

export async function outcomeOf(
  scenario: Scenario,
  environment: TrialEnvironment,
  run: Run,
  events: readonly Event[],
  place: Place,
): Promise<TrialOutcome> {
  const onDisk = await environment.changes();
  if (run.workflow !== "change") {
    const read = async (paths: readonly string[]): Promise<Map<string, string>> => {
      const texts = await Promise.all(
        paths.map((path) => readFile(join(environment.cwd, path), "utf8").catch(() => undefined)),
      );
      return new Map(paths.flatMap((path, index) => (texts[index] === undefined ? [] : [[path, texts[index]]])));
    };
    const isOwn = (path: string): boolean => run.job !== undefined && !path.startsWith("../");
    return {
      changed: onDisk.filter(isOwn),
      changedOutside: onDisk.filter((path) => !isOwn(path)),
      read,
      passes: async () => undefined,
    };
  }

  const { base, policy, task } = (events[0] as Event<"started">).grant as Grant;
  const [project, { state }] = await Promise.all([
    openProject(place),
    withRunStore(place, (runStore) => Journal.open(changeRunsIn(runStore), run.run)),
  ]);
  const { repository } = project;
  const last = candidateOf(state).tree;
  const known = new Map<string, boolean>();
  return {
    changed: last === base.tree ? [] : (await repository.changes(base.tree, last)).map(({ path }) => path),
    changedOutside: onDisk,
    scope: run.status === "succeeded" ? task.scope : undefined,
    read: async (paths) =>
      new Map(
        paths.length === 0
          ? []
          : [...(await repository.read(last, paths))].map(([path, bytes]) => [path, String(bytes)]),
      ),
    async passes(given) {
      const [tree, { hidden }] = [given === undefined ? last : (given ?? base.tree), scenario];
      if (!hidden || known.has(tree)) return known.get(tree);
      const withTests = await repository.compose(
        tree,
        new Map(Object.entries(hidden.files).map(([path, text]) => [path, Buffer.from(text)])),
      );
      const workspace = await repository.checkout(withTests, { hidden: () => false });
      const shell = new Shell(project, () => ({ policy, base, timeoutMs: HIDDEN_TIMEOUT_MS }));
      const signal = place.signal ?? new AbortController().signal;
      const result = await shell
        .run(workspace, withTests, ["sh", "-c", hidden.run], signal)
        .finally(() => workspace.dispose());
      return known.set(tree, exitsZero(result)).get(tree);
    },
  };
}
