import { readFile } from "node:fs/promises";
import { userInfo } from "node:os";
import { join, resolve } from "node:path";
import { fileCache } from "../adapters/cache.ts";
import { parsePolicy } from "../adapters/files/policy.ts";
import { readSettings, stateFolder } from "../adapters/files/settings.ts";
import { readProject } from "../adapters/project/detect.ts";
import { openSandbox } from "../adapters/sandbox/sandbox.ts";
import { openRepository } from "../adapters/workspace/repository.ts";
import { BelayError } from "../domain/error.ts";
import { POLICY_FILE, Policy } from "../domain/policy.ts";
import type { ProjectPorts } from "../domain/ports/project.ts";
import type { Repository, Tree } from "../domain/ports/workspace.ts";
import type { Settings } from "../domain/settings.ts";
import { Kind, type Task } from "../domain/task.ts";
import { type PortOverrides, port } from "../kernel/port-overrides.ts";

/** Where a library call works. Each default is the process's own. */
export interface Place {
  cwd?: string;
  env?: NodeJS.ProcessEnv;
  signal?: AbortSignal;
  /** @internal Wrappers around the real ports, by which `belay eval` injects faults. */
  overrides?: readonly PortOverrides[];
}

/** Terms of a task, stated by the caller. Each replaces the task's key of the same name. */
export interface TaskOptions {
  kind?: string;
  checks?: readonly string[];
  scope?: readonly string[];
  fixes?: readonly string[];
}

/** An opened repository, with the user's settings. */
export interface Project extends ProjectPorts {
  readonly settings: Settings;
  readonly stateFolder: string;
}

/** The repository around `cwd`, with a sandbox that has not been probed yet. */
export async function openProject(
  options: Place & { unsafeNoSandbox?: boolean; onProgress?: (text: string) => void },
): Promise<Project> {
  const { cwd = ".", env = process.env, unsafeNoSandbox: unsafe = false, onProgress = () => {} } = options;
  const [settings, state] = [await readSettings(env), stateFolder(env)];
  const repository = await openRepository({ cwd: resolve(cwd), stateFolder: state });
  return {
    repository,
    sandbox: port(
      options,
      "sandbox",
      openSandbox({ root: repository.root, stateFolder: state, settings, env, unsafe }),
    ),
    cache: fileCache(join(state, "cache")),
    progress: onProgress,
    settings,
    stateFolder: state,
  };
}

/** The tree's `belay.yaml`. If it names no checks, they and their build are detected from the current folder. */
export async function policyAt(repository: Repository, tree: Tree, otherwise = Policy.parse({})): Promise<Policy> {
  const content = (await repository.read(tree, [POLICY_FILE])).get(POLICY_FILE);
  const policy = content ? parsePolicy(content, POLICY_FILE) : otherwise;
  if (policy.checks.length > 0) return policy;
  const { checks, build } = await readProject(repository, tree);
  return { ...(build && { build }), ...policy, checks: [...checks] };
}

/** The policy file as it lies in the checkout now. */
export async function checkoutPolicy(root: string): Promise<Policy> {
  const content = await readFile(join(root, POLICY_FILE)).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== "ENOENT") throw error;
  });
  return content ? parsePolicy(content, POLICY_FILE) : Policy.parse({});
}

/** Who acts, for the record. In a container the user may have no name. */
export function person({ by }: { by?: string }): string {
  try {
    return by?.trim() || userInfo().username;
  } catch {
    return `uid ${process.getuid?.()}`;
  }
}

export function amendTask(task: Task, { kind, checks, scope, fixes }: TaskOptions): Task {
  return {
    ...task,
    ...(kind !== undefined && { kind: kindOf(kind) }),
    ...(checks?.length && { checks: filled(checks, "--check") }),
    ...(scope?.length && { scope: filled(scope, "--scope") }),
    ...(fixes?.length && { fixes: filled(fixes, "--fixes") }),
  };
}

function kindOf(word: string): Kind {
  const { data } = Kind.safeParse(word.trim().toLowerCase());
  if (data) return data;
  throw new BelayError("usage", "usage", `--kind does not take "${word}".`, `Give one of ${Kind.options.join(", ")}.`);
}

/** An empty check would pass whatever the code does, and an unset shell variable is the usual way to get one. */
function filled(values: readonly string[], flag: string): string[] {
  const trimmed = values.map((value) => value.trim());
  if (trimmed.includes(""))
    throw new BelayError("usage", "usage", `${flag} is empty.`, "Give it a value, or leave it out.");
  return trimmed;
}
