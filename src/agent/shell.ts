import type { Policy } from "../domain/policy.ts";
import type { ProjectPorts } from "../domain/ports/project.ts";
import type { CommandResult, CommandSetup, Sandbox } from "../domain/ports/sandbox.ts";
import type { Tree, Workspace } from "../domain/ports/workspace.ts";
import { pathRules } from "../policy/paths.ts";
import { FIRST_TIMEOUT_MS, install } from "../verify/environment.ts";
import { exitsZero } from "../verify/experiments/experiment.ts";

/** What decides how a command runs, as the journal stands. */
interface ShellTerms {
  readonly policy: Policy;
  readonly base: { readonly commit: string; readonly tree: Tree };
  readonly timeoutMs: number;
}

/** Runs commands in the sandbox as the checks are run: installed, built, with services and a view of git. */
export class Shell {
  readonly #lab: ProjectPorts;
  readonly #terms: () => ShellTerms;
  readonly #built = new WeakMap<Workspace, Tree>();
  #history?: Promise<string>;
  #agentHistory?: Promise<string>;

  constructor(lab: ProjectPorts, terms: () => ShellTerms) {
    this.#lab = lab;
    this.#terms = terms;
  }

  get sandbox(): Sandbox {
    return this.#lab.sandbox;
  }

  /** `tree` is what the workspace holds. A setup or build that fails stands in for the command's result. */
  async run(workspace: Workspace, tree: Tree, argv: readonly string[], signal: AbortSignal): Promise<CommandResult> {
    const { setting, failure } = await this.prepare(workspace, tree, signal);
    return failure ?? this.sandbox.run({ ...setting, argv }, signal);
  }

  /** What an agent's commands get besides: a temporary folder and a writable git directory, for its whole step. */
  async sessionOf(workspace: Workspace, step: string): Promise<Pick<CommandSetup, "gitFolder" | "sessionFolder">> {
    const [{ policy, base }, { repository }] = [this.#terms(), this.#lab];
    const { forbidden } = pathRules(policy);
    this.#agentHistory ??= repository
      .commitVisible(base.commit, base.tree, forbidden)
      .then(({ commit, tree }) => repository.history(commit, tree, forbidden));
    return { gitFolder: await this.#agentHistory, sessionFolder: workspace.sessionFolder(step) };
  }

  /** Installs, and builds unless told not to. After a `failure`, the setting has as much as worked. */
  async prepare(
    workspace: Workspace,
    tree: Tree,
    signal: AbortSignal,
    { build: builds = true } = {},
  ): Promise<{ setting: CommandSetup; failure?: CommandResult }> {
    const { policy, base, timeoutMs } = this.#terms();
    this.#history ??= this.#lab.repository.history(base.commit, base.tree, pathRules(policy).forbidden);
    const bare = {
      folder: workspace.folder,
      policy: policy.sandbox,
      timeoutMs,
      services: [],
      gitFolder: await this.#history,
    };
    const installation = await install(tree, policy, this.#lab, signal);
    if (!installation.works) {
      const output = `${installation.message}\n${installation.output}`;
      return { setting: bare, failure: { end: "exited", exitCode: 1, output, durationMs: 0, reports: {} } };
    }
    const setting = { ...bare, installed: installation.installed };
    if (!builds) return { setting };
    if (policy.build !== undefined && this.#built.get(workspace) !== tree) {
      const build = await this.sandbox.run(
        { ...setting, timeoutMs: FIRST_TIMEOUT_MS, argv: ["sh", "-c", policy.build] },
        signal,
      );
      if (!exitsZero(build)) {
        return { setting, failure: { ...build, output: `The build (${policy.build}) failed first:\n${build.output}` } };
      }
      this.#built.set(workspace, tree);
    }
    return { setting: { ...setting, services: policy.services } };
  }
}
