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
  /** Increase this when a journal of the previous version can no longer be continued safely. */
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
  /** Rewords a stop reason whose text assumes a diff or has gone out of date. */
  rewordReason?(state: State, reason: Reason): Partial<Pick<Reason, "message" | "next">>;
}

export interface EffectOutput<K extends EffectName> {
  readonly output: Output<K>;
  /** The actual spend, if it differs from what was reserved. */
  readonly spent?: Spend;
}

export interface EffectContext {
  readonly step: string;
  /** The person's answer, for an effect that waited for input. */
  readonly answer?: string;
  readonly signal: AbortSignal;
  /** Authorises, journals and runs a nested effect. If the budget refuses it, the outer effect must report that. */
  act<K extends EffectName>(request: Request<K>, effect: Effect<K>): Promise<EffectResult<K>>;
}

/** The result of an effect. It has an output if the effect ran. */
export interface EffectResult<K extends EffectName> {
  readonly output?: Output<K>;
  readonly objection?: Refusal;
}

/** One kind of side effect. Only the kernel calls these methods. */
export interface Effect<K extends EffectName> {
  /** Whether its time counts as working time. */
  readonly timed: boolean;
  /** Whether the effect changes and costs nothing, so that it can start before its intent is flushed to disk. */
  isHarmless?(input: Input<K>): boolean;
  authorize?(input: Input<K>, step: string): Promise<Refusal | undefined>;
  reserve?(input: Input<K>, step: string): Spend;
  execute(input: Input<K>, effectContext: EffectContext): Promise<EffectOutput<K>>;
  /** Judges what the effect changed. */
  check?(output: Output<K>, step: string): Refusal | undefined;
  /** Works out the result after a crash during the effect. If there is none, the workflow may request it again. */
  reconcile?(input: Input<K>, step: string): Promise<Output<K> | undefined>;
}

export type Effects = { readonly [K in EffectName]?: Effect<K> };

export function end(step: string, status: Ending, reason?: Reason): Move {
  return { step, record: { type: "ended", status, reason } };
}
