import { BelayError } from "../domain/error.ts";
import type { Run } from "../domain/run.ts";
import type { Scenario } from "../domain/scenario.ts";
import type { FaultInjector } from "./fault-injector.ts";

const MAX_TURNS = 30;

/** These are the commands that a person would type. */
export interface UserActions {
  start(isDuplicate: boolean): Promise<void>;
  look(): Promise<Run>;
  resume(run: Run): Promise<unknown>;
  /** `word` is "approve", "reject", "execute", or the text of an answer. */
  decide(run: Run, word: string): Promise<unknown>;
  retarget(): Promise<void>;
}

/** Starts the run, resumes it after a kill, and decides as the scenario says. Returns the run and those decisions. */
export async function simulateUser(
  { person }: Scenario,
  injector: FaultInjector,
  actions: UserActions,
): Promise<{ run: Run; decisions: string[] }> {
  const [decisions, seen] = [[] as string[], new Map<string, number>()];
  await actions.start(injector.faultsAt("task").includes("duplicate"));
  for (let turn = 0; turn < MAX_TURNS; turn++) {
    const run = await actions.look();
    if (run.status === "interrupted" || run.status === "queued") {
      await actions.resume(run);
      continue;
    }
    if (!run.pending) return { run, decisions };
    const { kind } = run.pending;
    const words = [person[kind] ?? (kind === "first_write" ? "approve" : "wait")].flat();
    const times = seen.get(kind) ?? 0;
    const word = words[Math.min(times, words.length - 1)] as string;
    if (word === "wait") return { run, decisions };
    seen.set(kind, times + 1);
    const faults = injector.faultsAt(kind);
    if (faults.includes("retarget")) await actions.retarget();
    // The user gives up if a decision is refused. A duplicate decision may be refused or do nothing.
    const tries = (): Promise<boolean> => actions.decide(run, word).then(() => true, refused);
    if (!(await tries())) return { run: await actions.look(), decisions };
    decisions.push(`${word} ${kind}`);
    if (faults.includes("duplicate")) await tries();
  }
  return { run: await actions.look(), decisions };
}

function refused(error: unknown): false {
  if (error instanceof BelayError && error.class === "failed") return false;
  throw error;
}
