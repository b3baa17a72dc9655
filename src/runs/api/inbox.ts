import { BelayError } from "../../domain/error.ts";
import type { InboxMessage, Run, Summary } from "../../domain/run.ts";
import { readInbox } from "../../kernel/approvals.ts";
import { claim } from "../../kernel/driver.ts";
import type { DriveOptions } from "./drive.ts";
import { withOwnership } from "./ownership.ts";
import type { RunDriver, RunsOf } from "./run-kind.ts";
import { currentRun } from "./run-store.ts";

const POLL_MS = 50;
const TIMEOUT_MS = 30_000;

/** Ends a run, whichever process owns it. */
export async function stopRun<State>(
  runStore: RunsOf<State>,
  found: Summary,
  message: InboxMessage,
  options: DriveOptions,
): Promise<Run> {
  if (found.ended_at !== null) return currentRun(runStore, found.run);
  const owner: RunDriver = (journal) => claim(journal).then(() => readInbox(journal));
  return deliver(runStore, found.run, message, owner, options);
}

/** Only a run's owner writes its journal. So this posts the message, then waits until it is read or takes the lock. */
export async function deliver<State>(
  runStore: RunsOf<State>,
  id: string,
  message: InboxMessage,
  owner: RunDriver,
  options: DriveOptions,
): Promise<Run> {
  const { store, clock } = runStore;
  const [posted, deadline] = [await store.post(id, message), clock.now() + TIMEOUT_MS];
  while (!(await withOwnership(runStore, id, owner)) && (await store.inbox(id)).some((each) => each.id === posted)) {
    if (clock.now() > deadline) {
      throw new BelayError(
        "failed",
        "no_answer",
        "The run's process does not respond.",
        "Your request is stored. It takes effect when that process wakes, or at belay resume RUN.",
      );
    }
    await clock.sleep(POLL_MS, options.signal ?? new AbortController().signal);
  }
  return currentRun(runStore, id);
}
