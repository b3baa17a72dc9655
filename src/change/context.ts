import { Copy } from "../agent/copy.ts";
import { Shell } from "../agent/shell.ts";
import { fingerprint } from "../domain/hash.ts";
import type { Lab } from "../domain/ports/project.ts";
import type { Journal } from "../kernel/journal.ts";
import { pathRules } from "../policy/paths.ts";
import { FIRST_TIMEOUT_MS } from "../verify/environment.ts";
import { type Change, lineageOf, RUN } from "./state.ts";

/** A run, with the repository and sandbox that it works in. */
export interface Site {
  readonly journal: Journal<Change>;
  readonly lab: Lab;
  /** The run's own copy. */
  readonly copy: Copy;
  readonly shell: Shell;
  readonly secrets: readonly string[];
  /** The run's copy, unless the step writes apart. */
  copyOf(step: string): Copy;
  discardCopies(): Promise<void>;
}

export function siteOf(journal: Journal<Change>, lab: Lab, secrets: readonly string[]): Site {
  const { base } = journal.state.grant;
  const copies = new Map<string, Copy>();
  const copyOf = (step: string): Copy => {
    const owner = journal.state.steps.get(step)?.apart ? step : RUN;
    const copy =
      copies.get(owner) ??
      new Copy({
        name: owner === RUN ? journal.id : `${journal.id}-${fingerprint(owner, 8)}`,
        base,
        repository: lab.repository,
        artifacts: journal.artifacts,
        hidden: () => pathRules(journal.state.policy).forbidden,
        lineage: () => lineageOf(journal.state, owner),
      });
    copies.set(owner, copy);
    return copy;
  };
  const shell = new Shell(lab, () => {
    const { policy, trial } = journal.state;
    return { policy, base, timeoutMs: trial && "timeoutMs" in trial ? trial.timeoutMs : FIRST_TIMEOUT_MS };
  });
  const discardCopies = async (): Promise<void> => {
    for (const copy of copies.values()) await copy.discard();
  };
  return { journal, lab, copy: copyOf(RUN), shell, secrets, copyOf, discardCopies };
}
