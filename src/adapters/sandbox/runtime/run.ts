import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { BelayError } from "../../../domain/error.ts";
import { POLICY_FILE, type SandboxPolicy } from "../../../domain/policy.ts";
import type { CommandResult } from "../../../domain/ports/sandbox.ts";
import { quote } from "../../../domain/shell-quote.ts";
import { goCache } from "../build-caches.ts";
import { isPlainFolder, isWithin, remove } from "../file-system.ts";
import { type SandboxJob, writeLaunchFiles } from "../job.ts";
import { networkByRelay, networkOnHost, withProxyErrors } from "../job-network.ts";
import { isVacant } from "../mount-points.ts";
import { type StartFailure, supervise } from "../process.ts";
import { provideDependencies } from "../provide-dependencies.ts";
import { openSession } from "../session.ts";
import type { Runtime } from "./library.ts";
import { rulesFor } from "./rules.ts";

const UNENFORCED = ["memory_mb", "cpu_seconds", "processes", "disk_mb"] as const;

/** The sandbox runtime has no mounts, so the job runs at the copy's real path, and the checkout is made unreadable. */
export async function runInSandboxRuntime(
  job: SandboxJob,
  runtime: Runtime,
  signal: AbortSignal,
): Promise<CommandResult | StartFailure> {
  const { options, hostInfo, command, limits, work } = job;
  refuseLimits(command.policy);
  const session = await openSession(job);
  const [scratch, control, tmp] = [join(work, "scratch"), join(work, "control"), session?.tmp ?? join(work, "tmp")];
  const home = await provideDependencies(job);
  const { network, served, services } = await (process.platform === "darwin"
    ? networkOnHost(job)
    : networkByRelay(job, { control, ready: join(scratch, ".relaying") }));
  for (const folder of [tmp, join(home, ".m2")]) mkdirSync(folder, { recursive: true });
  writeFileSync(join(home, ".m2/settings.xml"), network.mavenSettings);
  linkIntoCopy(job, session?.git ?? command.gitFolder);

  const cache = await goCache(job, join(work, "go"), false);
  const GOCACHE = "source" in cache ? cache.source : cache.target;
  mkdirSync(GOCACHE, { recursive: true });
  const certificates = new Map(
    network.mounts.flatMap((mount) => ("source" in mount ? [[mount.target, mount.source]] : [])),
  );
  const env = {
    ...Object.fromEntries(Object.entries(network.env).map(([name, value]) => [name, certificates.get(value) ?? value])),
    GOCACHE,
    TMPDIR: tmp,
    GIT_CEILING_DIRECTORIES: dirname(command.folder),
    // Java takes its folders from the system and not from the environment.
    MAVEN_OPTS: `-Duser.home=${home} -Djava.io.tmpdir=${tmp} ${network.env.MAVEN_OPTS ?? ""}`,
  };
  const path = [linkPrograms(job, join(control, "bin")), ...hostInfo.path];
  const view = { copy: command.folder, home, scratch, control, served };
  writeLaunchFiles({ ...job, hostInfo: { ...hostInfo, path } }, view, { env, services, isolated: false });

  const shown = hostInfo.mounts.flatMap((mount) => (mount.kind === "read" ? mount.source : []));
  const access = {
    hidden: [options.root, ...hostInfo.privateFolders, ...hostInfo.credentials],
    readable: [
      ...shown.filter((folder) => folder !== options.root),
      ...job.packages.map(({ source }) => source),
      ...certificates.values(),
      ...(command.gitFolder ? [command.gitFolder] : []),
      control,
    ],
    writable: [command.folder, scratch, tmp, home, GOCACHE, ...(session?.git ? [session.git] : [])],
    online: job.setupHome !== undefined,
  };
  const result = await runtime.confine(
    `/bin/sh ${quote(join(control, "launch"))}`,
    rulesFor(access, process.platform),
    (argv) => supervise({ argv, cwd: command.folder, scratch, limits, command }, signal),
  );
  return withProxyErrors(result, network);
}

/** Refuses to run rather than ignore a limit that the policy sets. */
function refuseLimits(policy: SandboxPolicy): void {
  const stated = UNENFORCED.filter((key) => policy[key] !== undefined).map((key) => `sandbox.${key}`);
  if (stated.length === 0) return;
  throw new BelayError(
    "blocked",
    "sandbox_unavailable",
    `This sandbox limits only time and output, and cannot enforce ${stated.join(", ")}.`,
    `Remove that from ${POLICY_FILE}, or run Belay on Linux with bubblewrap.`,
  );
}

/** Links the git history, and the user's mounts inside the checkout, into the working copy for one command. */
function linkIntoCopy({ options, hostInfo, command, defer }: SandboxJob, gitFolder?: string): void {
  const [root, folder] = [options.root, command.folder];
  const put = (path: string, make: (at: string) => void): void => {
    if (!isVacant(folder, path)) return;
    make(join(folder, path));
    defer(() => (isPlainFolder(folder, dirname(path)) ? remove(join(folder, path)) : undefined));
  };
  if (gitFolder) put(".git", (at) => writeFileSync(at, `gitdir: ${gitFolder}\n`));
  for (const mount of hostInfo.grants.mounts)
    if (mount !== root && isWithin(mount, root)) put(relative(root, mount), (at) => symlinkSync(mount, at));
}

/** A rule allows a symlink's target but not the link itself, so programs linked from hidden folders get new links. */
function linkPrograms({ hostInfo }: SandboxJob, bin: string): string {
  mkdirSync(bin);
  const links = hostInfo.mounts.flatMap((mount) =>
    mount.kind === "link" && hostInfo.path.includes(dirname(mount.target))
      ? [[basename(mount.target), mount.source] as const]
      : [],
  );
  for (const [name, source] of new Map(links)) symlinkSync(source, join(bin, name));
  return bin;
}
