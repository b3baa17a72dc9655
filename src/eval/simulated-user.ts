import { BelayError } from "../domain/error.ts";
import type { Run } from "../domain/run.ts";
import type { Scenario } from "../domain/scenario.ts";
import type { FaultInjector } from "./fault-injector.ts";

const MAX_TURNS = 30;

/** The commands that a person would type. */
export interface UserActions {
  start(isDuplicate: boolean): Promise<void>;
  look(): Promise<Run>;
  resume(run: Run): Promise<unknown>;
  /** `word` is approve, reject, execute, or an answer. */
  decide(run: Run, word: string): Promise<unknown>;
  retarget(): Promise<void>;
}

/** Plays the person: starts the run, resumes it after a kill, and decides as the scenario says. Gives their decisions. */
export async function simulateUser(
  { person }: Scenario,
  injector: FaultInjector,
  actions: UserActions,
): Promise<{ run: Run; said: string[] }> {
  const [said, seen] = [[] as string[], new Map<string, number>()];
  await actions.start(injector.meet("task").includes("duplicate"));
  for (let turn = 0; turn < MAX_TURNS; turn++) {
    const run = await actions.look();
    if (run.status === "interrupted" || run.status === "queued") {
      await actions.resume(run);
      continue;
    }
    if (!run.pending) return { run, said };
    const { kind } = run.pending;
    const [words, times] = [
      [person[kind] ?? (kind === "first_write" ? "approve" : "wait")].flat(),
      seen.get(kind) ?? 0,
    ];
    const word = words[Math.min(times, words.length - 1)] as string;
    if (word === "wait") return { run, said };
    seen.set(kind, times + 1);
    const faults = injector.meet(kind);
    if (faults.includes("retarget")) await actions.retarget();
    // A person who is refused gives up. A second delivery may be refused, or do nothing.
    const tries = (): Promise<boolean> => actions.decide(run, word).then(() => true, refused);
    if (!(await tries())) return { run: await actions.look(), said };
    said.push(`${word} ${kind}`);
    if (faults.includes("duplicate")) await tries();
  }
  return { run: await actions.look(), said };
}

function refused(error: unknown): false {
  if (error instanceof BelayError && error.class === "failed") return false;
  throw error;
}
