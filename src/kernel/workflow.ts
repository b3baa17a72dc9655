import type { Budget, Spend } from "../domain/budget.ts";
import type { EffectName, Input, Output, Request } from "../domain/effects.ts";
import type { Ending, Event, EventBody, Question, Refusal } from "../domain/events.ts";
import type { Reason } from "../domain/reason.ts";
import type { Summary } from "../domain/run.ts";
import type { Denials, RunState } from "./fold.ts";

/** What one step does next. A step makes one move at a time; different steps move at once. */
export type Move = { readonly step: string } & (
  | { readonly perform: Request }
  | { readonly ask: Question }
  | { readonly record: EventBody }
);

/** A kind of run, as pure functions. */
export interface Workflow<State> {
  readonly name: string;
  /** Raised when a journal of the earlier version could no longer be continued safely. */
  readonly version: number;
  start(event: Event<"started">): State;
  fold(state: State, event: Event): State;
  /** A move for each step that is ready. The driver leaves out the steps that are busy or wait for a person. */
  next(state: State, run: RunState): readonly Move[];
  budget(state: State): Budget;
  /** The count of denials at which a run is stopped. By default it is five in all. */
  readonly maxDenials?: Partial<Denials>;
  /** Whether a run that must stop for this reason has work to judge first. If so, `next` sees `run.stopping`. */
  judgesBeforeEnding?(state: State, reason: Reason): boolean;
  /** The fields of a summary that only this workflow can fill. */
  describe(state: State, run: RunState): Partial<Summary>;
  /** What to tell a person of a stop, where `reason` speaks of a diff, or of how things stood then. */
  retell?(state: State, reason: Reason): Partial<Pick<Reason, "message" | "next">>;
}

export interface Done<K extends EffectName> {
  readonly output: Output<K>;
  /** Where it differs from what was reserved. */
  readonly spent?: Spend;
}

export interface EffectContext {
  readonly step: string;
  /** What the person said, for an effect that was held for their input. */
  readonly answer?: string;
  readonly signal: AbortSignal;
  /** Takes an effect that arises inside this one through the door. If the budget has no room, that is this one's to report. */
  act<K extends EffectName>(request: Request<K>, effect: Effect<K>): Promise<EffectResult<K>>;
}

/** What became of an effect at the door. It has an output if it was carried out. */
export interface EffectResult<K extends EffectName> {
  readonly output?: Output<K>;
  readonly objection?: Refusal;
}

/** A way to touch the world. Only the door calls these. */
export interface Effect<K extends EffectName> {
  /** Whether its time counts as working time. */
  readonly timed: boolean;
  /** It changes nothing and costs nothing, so it need not wait until its intent would survive a power cut. */
  isHarmless?(input: Input<K>): boolean;
  authorize?(input: Input<K>, step: string): Promise<Refusal | undefined>;
  reserve?(input: Input<K>, step: string): Spend;
  execute(input: Input<K>, occasion: EffectContext): Promise<Done<K>>;
  /** Judges what the effect changed. */
  check?(output: Output<K>, step: string): Refusal | undefined;
  /** What became of it, after its owner died midway. With no answer, the workflow is free to ask for it again. */
  reconcile?(input: Input<K>, step: string): Promise<Output<K> | undefined>;
}

export type Effects = { readonly [K in EffectName]?: Effect<K> };

export function end(step: string, status: Ending, reason?: Reason): Move {
  return { step, record: { type: "ended", status, reason } };
}
