import type { Policy } from "../domain/policy.ts";
import type { ProjectPorts } from "../domain/ports/project.ts";
import type { Tree } from "../domain/ports/workspace.ts";
import { pathRules } from "../policy/paths.ts";
import { dependencyKey } from "./dependencies/dependencies.ts";
import { exitsZero } from "./experiments/experiment.ts";
import type { EnvironmentFault } from "./request.ts";

/** This limit applies to a command whose duration has not been measured yet. */
export const FIRST_TIMEOUT_MS = 30 * 60_000;

/** `installed` is the key to pass in the sandbox's `CommandSetup`. It is absent if the policy has no `setup`. */
export type Installation = { readonly works: true; readonly installed?: string } | EnvironmentFault;

/** Runs the policy's `setup` for a tree, unless it already ran for the same manifests and lock files. */
export async function install(
  tree: Tree,
  policy: Policy,
  project: ProjectPorts,
  signal: AbortSignal,
): Promise<Installation> {
  const { setup } = policy;
  if (setup === undefined) return { works: true };
  const installed = await dependencyKey(project.repository, tree, setup);
  if (await project.sandbox.isInstalled(installed)) return { works: true, installed };

  project.progress(`Installing dependencies: ${setup}`);
  const workspace = await project.repository.checkout(tree, { hidden: pathRules(policy).secret });
  try {
    const setting = { folder: workspace.folder, policy: policy.sandbox, timeoutMs: FIRST_TIMEOUT_MS, services: [] };
    const result = await project.sandbox.install(installed, { ...setting, argv: ["sh", "-c", setup] }, signal);
    if (exitsZero(result)) return { works: true, installed };
    const ending = result.end === "exited" ? `exits ${result.exitCode}` : `was stopped (${result.end})`;
    return {
      works: false,
      message: `The setup command \`${setup}\` ${ending}.`,
      output: result.output,
      next: "Setup can reach only the package hosts in your settings (config.yaml). Add the host that it needs, or fix `setup` in belay.yaml.",
    };
  } finally {
    await workspace.dispose();
  }
}
