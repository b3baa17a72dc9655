import { fingerprint } from "../../domain/hash.ts";
import type { Lab } from "../../domain/ports/project.ts";
import type { Setting } from "../../domain/ports/sandbox.ts";
import type { Tree, Workspace } from "../../domain/ports/workspace.ts";
import { isTestEnvFile } from "../../domain/test-env.ts";
import { pathRules } from "../../policy/paths.ts";
import { FIRST_TIMEOUT_MS, type Installation, install } from "../environment.ts";
import type { Fault, Terms } from "../request.ts";
import { runCheck } from "../runners/check.ts";
import { CheckRun, type TestOutcome } from "../runners/outcome.ts";
import { type Arrangement, criterionCommands, type Experiment, type Run } from "./experiment.ts";
import { buildFault, isRepeatable } from "./faults.ts";
import { Stopwatch } from "./stopwatch.ts";
import { VaryingNames } from "./varying-names.ts";

/** Raise it when a stored result would be read differently. */
const CACHE_FORMAT = 3;
const MAX_GENERATED = 200;
const StoredRuns = CheckRun.array();

/** Runs experiments under one set of terms: each on a fresh checkout, in the sandbox, and only once. */
export class Bench {
  readonly terms: Terms;
  readonly lab: Lab;
  /** Once a test is known to vary its name, each later result reports it under one id. */
  readonly names = new VaryingNames();
  readonly #signal: AbortSignal;
  readonly #stopwatch: Stopwatch;
  readonly #installations = new Map<Tree, Promise<Installation>>();
  #toolchains?: Promise<string>;
  #history?: Promise<string>;

  constructor(terms: Terms, lab: Lab, signal: AbortSignal) {
    this.terms = terms;
    this.lab = lab;
    this.#signal = signal;
    this.#stopwatch = new Stopwatch(terms.policy.sandbox.timeout_seconds, lab.progress);
  }

  get timeoutMs(): number {
    return this.#stopwatch.timeoutMs;
  }

  /** Experiment A, whose time sets the limit for all others. */
  async base(): Promise<Experiment> {
    const experiment = await this.run({ label: "the base", tree: this.terms.base });
    this.#stopwatch.calibrate(experiment.runs);
    return experiment;
  }

  async run(arrangement: Arrangement): Promise<Experiment> {
    const runs: Run[] = [];
    for (const batch of this.#batches(arrangement)) runs.push(...(await this.#recallOrRun(arrangement, batch)));
    return { arrangement, runs: runs.map((run) => this.#relabelled(run)) };
  }

  /** One command of an experiment once more, after those that came before it and may have prepared for it. */
  async again({ arrangement }: Experiment, command: string, how: Pick<Arrangement, "only" | "rerun">): Promise<Run> {
    const label = `${arrangement.label} again, in case a test is flaky (rerun ${how.rerun})`;
    return this.#relabelled(await this.#repeat({ ...arrangement, ...how, label }, command));
  }

  /** Some tests of an experiment once more, under the names that the runner gives them now. */
  afresh({ arrangement }: Experiment, command: string, only: readonly TestOutcome[]): Promise<Run> {
    const label = `${arrangement.label} again, in case the names of tests vary`;
    return this.#repeat({ ...arrangement, only, label, isUncached: true }, command);
  }

  async #repeat(repetition: Arrangement, command: string): Promise<Run> {
    const batch = this.#batches(repetition).find((commands) => commands.includes(command)) ?? [command];
    const runs = await this.#recallOrRun(repetition, batch.slice(0, batch.indexOf(command) + 1));
    return runs.at(-1) ?? silent(command);
  }

  #relabelled(run: Run): Run {
    return { ...run, tests: this.names.relabel(run.tests) };
  }

  /** Side by side if the sandbox keeps them apart. Neither outlives the call, even when the other throws. */
  async both<X, Y>(first: () => Promise<X>, second: () => Promise<Y>): Promise<[X, Y]> {
    if (!this.lab.sandbox.isolates) return [await first(), await second()];
    const started = [first(), second()] as const;
    await Promise.allSettled(started);
    return Promise.all(started);
  }

  /** Checks and criteria get a checkout each, so that tasks with different criteria share the checks' result. */
  #batches({ commands }: Arrangement): (readonly string[])[] {
    const batches = commands ? [commands] : [this.terms.policy.checks, criterionCommands(this.terms)];
    return batches.filter((batch) => batch.length > 0).map((batch) => [...new Set(batch)]);
  }

  async #recallOrRun(arrangement: Arrangement, commands: readonly string[]): Promise<readonly Run[]> {
    this.#signal.throwIfAborted();
    const installation = await this.#install(arrangement.dependenciesOf ?? arrangement.tree);
    if (!installation.works) return commands.map((command) => unprepared(command, installation));
    if (arrangement.isUncached) return this.#runFresh(arrangement, commands, installation.installed);

    const key = await this.#key(arrangement, commands, installation.installed);
    const stored = StoredRuns.safeParse(await this.lab.cache.get(key));
    if (stored.success) return stored.data;

    const runs = await this.#runFresh(arrangement, commands, installation.installed);
    // A change that was unlucky in its reruns gets new ones the next time that it is judged.
    const isSecondChance = arrangement.rerun !== undefined && arrangement.tree !== this.terms.base;
    if (runs.every(isRepeatable) && !isSecondChance) await this.lab.cache.put(key, runs);
    return runs;
  }

  /** One at a time, so that two trees with the same lock files install once. */
  #install(tree: Tree): Promise<Installation> {
    const installation =
      this.#installations.get(tree) ??
      Promise.all(this.#installations.values()).then(() => install(tree, this.terms.policy, this.lab, this.#signal));
    this.#installations.set(tree, installation);
    return installation;
  }

  async #key({ tree, only, rerun }: Arrangement, commands: readonly string[], installed?: string): Promise<string> {
    const { build, services, sandbox, junit, forbid } = this.terms.policy;
    this.#toolchains ??= this.lab.sandbox.fingerprint();
    return fingerprint({
      format: CACHE_FORMAT,
      what: { tree, commands, only: only?.map((test) => test.id), rerun },
      policy: { build, services, sandbox, junit, forbid },
      where: [
        this.lab.repository.root,
        this.lab.sandbox.isolates,
        await this.#toolchains,
        installed,
        this.terms.commit && [this.terms.commit, this.terms.base],
      ],
    });
  }

  async #runFresh(arrangement: Arrangement, commands: readonly string[], installed?: string): Promise<Run[]> {
    const { repository } = this.lab;
    const { policy, base, commit } = this.terms;
    const hidden = pathRules(policy).forbidden;
    if (commit !== undefined) this.#history ??= repository.history(commit, base, hidden);
    const gitFolder = await this.#history;
    // Only the base's version of an env file for tests is known to be committed. A patch may bring another.
    const changed = new Set((await repository.changes(base, arrangement.tree)).map(({ path }) => path));
    const workspace = await repository.checkout(arrangement.tree, {
      hidden: (path) => hidden(path) || (isTestEnvFile(path) && changed.has(path)),
    });
    try {
      const setting: Setting = {
        folder: workspace.folder,
        policy: policy.sandbox,
        timeoutMs: FIRST_TIMEOUT_MS,
        services: policy.services,
        installed,
        gitFolder,
        warmsCaches: arrangement.tree === base,
      };
      const fault = await this.#build(arrangement, setting);
      if (fault) return commands.map((command) => unprepared(command, fault));
      const runs: Run[] = [];
      for (const command of commands) runs.push(await this.#check(command, arrangement, workspace, setting));
      if (arrangement.tree !== base || arrangement.only) return runs;
      const added = (await repository.changes(base, await workspace.snapshot())).filter(({ before }) => !before);
      return runs.map((run) => ({ ...run, generated: added.slice(0, MAX_GENERATED).map(({ path }) => path) }));
    } finally {
      await workspace.dispose();
    }
  }

  /** A build is not held to the checks' time: one that is cached on the base may start cold on the change. */
  async #build({ label }: Arrangement, setting: Setting): Promise<Fault | undefined> {
    const { build } = this.terms.policy;
    if (build === undefined) return undefined;
    const command = { ...setting, services: [], argv: ["sh", "-c", build] };
    const result = await this.#stopwatch.announce(`Building ${label}: ${build}`, () =>
      this.lab.sandbox.run(command, this.#signal),
    );
    return buildFault(build, result);
  }

  async #check(command: string, { label, only }: Arrangement, workspace: Workspace, setting: Setting): Promise<Run> {
    const { sandbox, repository } = this.lab;
    const site = { sandbox, workspace, root: repository.root, junit: this.terms.policy.junit, only };
    const run = await this.#stopwatch.announce(`Checking ${label}: ${command}`, () =>
      this.#stopwatch.limit(this.#signal, (timeoutMs, signal) =>
        runCheck(command, { ...site, setting: { ...setting, timeoutMs } }, signal),
      ),
    );
    return run ?? { ...silent(command), end: "timeout", durationMs: this.timeoutMs };
  }
}

function silent(command: string): Run {
  return { command, end: "exited", exitCode: 1, durationMs: 0, output: "", runners: [], tests: [], unloadable: [] };
}

function unprepared(command: string, fault: Fault): Run {
  return { ...silent(command), output: fault.output, unprepared: fault };
}
