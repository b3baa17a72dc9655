import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { CommandResult } from "../../domain/ports/sandbox.ts";
import { cacheDir, markUsed } from "./cache-dirs.ts";
import { isVacant } from "./copy.ts";
import { duplicate, remove } from "./folders.ts";
import { packageEnv } from "./grants.ts";
import { type SandboxJob, stage } from "./job.ts";
import { type FalseStart, supervise } from "./process.ts";
import { serveOnHost } from "./relay.ts";
import { openSession } from "./session.ts";
import { furnish } from "./unmounted.ts";

/** Runs a job on the host, in the copy. It gets a clean environment and a time limit, and nothing holds it in. */
export async function runUnsafe(job: SandboxJob, signal: AbortSignal): Promise<CommandResult | FalseStart> {
  const { options, command, limits, work, keptHome } = job;
  const [scratch, control] = [join(work, "scratch"), join(work, "control")];
  const home = await furnish(job);
  const session = await openSession(job);
  if (command.gitFolder && isVacant(command.folder, ".git")) {
    if (session?.git) writeFileSync(join(command.folder, ".git"), `gitdir: ${session.git}\n`);
    else await duplicate(command.gitFolder, join(command.folder, ".git"));
    job.defer(() => remove(join(command.folder, ".git")));
  }

  // Apart from the sandbox's, since any command can write to it.
  const goCache = join(cacheDir(options.stateFolder, "caches"), "go-unsafe");
  mkdirSync(goCache, { recursive: true });
  markUsed(goCache);
  const forSetup = keptHome ? packageEnv(options.settings) : {};
  const env = { GOCACHE: goCache, GIT_CEILING_DIRECTORIES: dirname(command.folder), ...forSetup };
  const served = command.serve && (await serveOnHost(command.serve, job.defer));
  stage(job, { copy: command.folder, home, scratch, control, served }, { env, services: [], isolated: false });
  return supervise(
    { argv: ["/bin/sh", join(control, "launch")], cwd: command.folder, scratch, limits, command },
    signal,
  );
}
