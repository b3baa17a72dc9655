import type { Journal } from "../../kernel/journal.ts";
import type { Workflow } from "../../kernel/workflow.ts";
import type { Wording } from "../output/wording.ts";
import type { DriveOptions } from "./drive.ts";
import type { RunStore } from "./run-store.ts";

/** What a process does with a run while it holds the run's lock. */
export type RunDriver<State = unknown> = (journal: Journal<State>) => Promise<void>;

/** A workflow, together with the code that drives it on this machine and the words that describe it to a person. */
export interface RunKind<State = unknown> extends Workflow<State> {
  readonly wording: Wording;
  /** Opens what the run needs. It throws if the run cannot continue here, before any decision is consumed. */
  driver(seen: Journal<State>, options: DriveOptions, runStore: RunStore): Promise<RunDriver<State>>;
}

/** The run store, set up to open and drive the runs of one kind. */
export interface RunsOf<State = unknown> extends RunStore {
  readonly workflow: RunKind<State>;
}
