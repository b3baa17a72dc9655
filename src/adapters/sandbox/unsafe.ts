import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { CommandResult } from "../../domain/ports/sandbox.ts";
import { cacheDir, markUsed } from "./cache-dirs.ts";
import { copyTree, remove } from "./file-system.ts";
import { packageEnv } from "./grants.ts";
import { type SandboxJob, writeLaunchFiles } from "./job.ts";
import { isVacant } from "./mount-points.ts";
import { type StartFailure, supervise } from "./process.ts";
import { provideDependencies } from "./provide-dependencies.ts";
import { serveOnHost } from "./relay.ts";
import { openSession } from "./session.ts";

/** Runs a job directly on the host, with a clean environment and a time limit but no isolation. */
export async function runUnsafe(job: SandboxJob, signal: AbortSignal): Promise<CommandResult | StartFailure> {
  const { options, command, limits, work, setupHome } = job;
  const [scratch, control] = [join(work, "scratch"), join(work, "control")];
  const home = await provideDependencies(job);
  const session = await openSession(job);
  if (command.gitFolder && isVacant(command.folder, ".git")) {
    if (session?.git) writeFileSync(join(command.folder, ".git"), `gitdir: ${session.git}\n`);
    else await copyTree(command.gitFolder, join(command.folder, ".git"));
    job.defer(() => remove(join(command.folder, ".git")));
  }

  // This cache is separate from the sandbox's, since any command can write to it.
  const goCache = join(cacheDir(options.stateFolder, "caches"), "go-unsafe");
  mkdirSync(goCache, { recursive: true });
  markUsed(goCache);
  const forSetup = setupHome ? packageEnv(options.settings) : {};
  const env = { GOCACHE: goCache, GIT_CEILING_DIRECTORIES: dirname(command.folder), ...forSetup };
  const served = command.serve && (await serveOnHost(command.serve, job.defer));
  const paths = { copy: command.folder, home, scratch, control, served };
  writeLaunchFiles(job, paths, { env, services: [], isolated: false });
  const argv = ["/bin/sh", join(control, "launch")] as const;
  return supervise({ argv, cwd: command.folder, scratch, limits, command }, signal);
}
