import type { Spend, Usage } from "../domain/budget.ts";
import type { Summary } from "../domain/run.ts";
import type { RunState } from "../kernel/fold.ts";
import { overspend } from "../kernel/spend.ts";
import { isOfNight, type NightState, spentIn } from "./nights.ts";

/** What a night has spent. A worker knows its own runs to the event, and the others as of its last look. */
export class SpendTracker {
  #night: NightState;
  readonly #usages = new Map<string, { at: number; usage: Usage }>();

  constructor(night: NightState) {
    this.#night = night;
  }

  get night(): NightState {
    return this.#night;
  }

  get spent(): Usage {
    return spentIn(
      this.#night,
      [...this.#usages.values()].map(({ usage }) => usage),
    );
  }

  /** `runs` hold all that are open, or have ended since `night` began. */
  count(night: NightState, runs: readonly Summary[]): void {
    if (night.began !== this.#night.began) this.#usages.clear();
    this.#night = night;
    for (const { run, usage, updated_at: at } of runs.filter((each) => isOfNight(each, night.began)))
      if (Date.parse(at) > (this.#usages.get(run)?.at ?? 0)) this.#usages.set(run, { at: Date.parse(at), usage });
  }

  hear({ started, ended, at, usage }: RunState): void {
    if (!ended || ended.at >= this.#night.began) this.#usages.set(started.run, { at, usage });
  }

  /** Why the night's budget has no room for `spend`, if it has none. */
  refusal(spend: Spend): string | undefined {
    const isFree = !(spend.model_calls || spend.tokens || spend.cost_usd);
    const passed = isFree ? undefined : overspend(this.spent, spend, this.#night.budget);
    return passed?.message.replace("the budget", "the night's budget");
  }
}
