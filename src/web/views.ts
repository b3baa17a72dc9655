import type { Account, Conflict, Group } from "../domain/morning-report.ts";
import type { Night } from "../domain/night.ts";
import type { Run } from "../domain/run.ts";
import type { OutcomeRow } from "../runs/output/wording.ts";
import type { Timeline } from "./timeline.ts";

/** The server sends these shapes to the page. They are not part of the public interface. */

export interface Card extends Pick<Run, "run" | "title" | "status" | "updated_at" | "scripted"> {
  readonly group: Group;
  /** Says in a word or two what the run waits for, or why it stopped. */
  readonly note?: string;
}

export interface Inbox {
  readonly night: Night | null;
  readonly isWorking: boolean;
  readonly cards: readonly Card[];
}

export interface RunView {
  readonly account: Account;
  readonly asked?: { readonly heading: string; readonly body: string; readonly holdsEdit: boolean };
  readonly conflicts: readonly Conflict[];
  readonly timeline: Timeline;
  readonly outcome: readonly OutcomeRow[];
}

export const PAGE_ACTIONS = ["approve", "answer", "reject", "cancel", "resume", "revise", "apply"] as const;
export type PageAction = (typeof PAGE_ACTIONS)[number];
