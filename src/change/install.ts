import { wrapUntrusted } from "../agent/prompt-pieces.ts";
import type { DependencyChange } from "../domain/dependency.ts";
import { fingerprint } from "../domain/hash.ts";
import type { Tree } from "../domain/ports/workspace.ts";
import type { Effect } from "../kernel/workflow.ts";
import { pathRules } from "../policy/paths.ts";
import { redact } from "../policy/redact.ts";
import { excerpt } from "../text/excerpt.ts";
import { isManifest, relockCommand } from "../verify/dependencies/dependencies.ts";
import { FIRST_TIMEOUT_MS, install } from "../verify/install.ts";
import { unapprovedChanges } from "../verify/judgement/dependency-findings.ts";
import type { ChangeContext } from "./context.ts";

const FAILURE_CHARS = 3000;

/** Installs the agent's new dependencies, once a person or the task has allowed them. */
export function installEffect(context: ChangeContext): Effect<"install"> {
  const { journal, project, copy, secrets } = context;
  return {
    timed: false,
    async authorize({ dependencies }) {
      const { grant, installed } = journal.state;
      const known = new Set(installed.map((each) => fingerprint(each)));
      const open = unapprovedChanges(dependencies, grant.task.dependencies).filter(
        (each) => !known.has(fingerprint(each)),
      );
      if (open.length === 0) return undefined;
      return {
        is: "held",
        question: { kind: "dependency", needs: "approval", subject: { dependencies: open }, isLocal: true },
      };
    },
    async execute({ dependencies }, { signal }) {
      const { policy } = journal.state;
      if (policy.setup === undefined) return { output: {} };
      const locked = await relock(context, dependencies, signal);
      const outcome = "tree" in locked ? await install(locked.tree, policy, project, signal) : locked;
      if ("tree" in locked && !("output" in outcome)) return { output: { edit: await copy.editTo(locked.tree) } };
      const printed = redact(excerpt("output" in outcome ? outcome.output : "", FAILURE_CHARS), secrets);
      const failure = `The changed dependencies cannot be installed, so this call did nothing.\n${wrapUntrusted("the installer", printed)}`;
      return { output: { failure: journal.artifacts.putText(failure) } };
    },
  };
}

/** The agent has no network, so Belay updates the lock files to match the changed manifests. */
async function relock(
  { journal, project: { repository, sandbox, progress }, copy }: ChangeContext,
  dependencies: readonly DependencyChange[],
  signal: AbortSignal,
): Promise<{ tree: Tree } | { output: string }> {
  const { policy } = journal.state;
  const tree = await copy.rebuild();
  const command = await relockCommand(repository, tree, dependencies);
  if (command === undefined) return { tree };

  progress(`Updating lock files: ${command}`);
  const { forbidden, writable } = pathRules(policy);
  const workspace = await repository.checkout(tree, { hidden: forbidden });
  try {
    const setting = { folder: workspace.folder, policy: policy.sandbox, timeoutMs: FIRST_TIMEOUT_MS, services: [] };
    const result = await sandbox.install(
      fingerprint([tree, command]),
      { ...setting, argv: ["sh", "-c", command] },
      signal,
    );
    if (result.end !== "exited" || result.exitCode !== 0) return result;
    const locks = (await repository.changes(tree, await workspace.snapshot())).filter(({ path }) => isManifest(path));
    const unwritable = locks.find(({ path }) => !writable(path));
    if (unwritable)
      return { output: `${unwritable.path} would have to change, and the policy does not let it be written.` };
    return { tree: await repository.compose(tree, new Map(locks.map(({ path, after }) => [path, after ?? null]))) };
  } finally {
    await workspace.dispose();
  }
}
