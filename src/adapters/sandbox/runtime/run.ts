import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { BelayError } from "../../../domain/error.ts";
import { POLICY_FILE, type SandboxPolicy } from "../../../domain/policy.ts";
import type { CommandResult } from "../../../domain/ports/sandbox.ts";
import { quote } from "../../../domain/shell.ts";
import { goCache } from "../caches.ts";
import { isVacant } from "../copy.ts";
import { isPlainFolder, isWithin, remove } from "../folders.ts";
import { type SandboxJob, stage } from "../job.ts";
import { type FalseStart, supervise } from "../process.ts";
import { reachByRelay, reachOnHost, withTroubles } from "../reach.ts";
import { openSession } from "../session.ts";
import { furnish } from "../unmounted.ts";
import type { Runtime } from "./library.ts";
import { rulesFor } from "./rules.ts";

const UNENFORCED = ["memory_mb", "cpu_seconds", "processes", "disk_mb"] as const;

/** Runs a job under the sandbox runtime. That has no mounts, so the copy stays where it is and the checkout is denied. */
export async function runConfined(
  job: SandboxJob,
  runtime: Runtime,
  signal: AbortSignal,
): Promise<CommandResult | FalseStart> {
  const { options, hostInfo, command, limits, work } = job;
  refuseLimits(command.policy);
  const session = await openSession(job);
  const [scratch, control, tmp] = [join(work, "scratch"), join(work, "control"), session?.tmp ?? join(work, "tmp")];
  const home = await furnish(job);
  const { network, served, services } = await (process.platform === "darwin"
    ? reachOnHost(job)
    : reachByRelay(job, { control, ready: join(scratch, ".relaying") }));
  for (const folder of [tmp, join(home, ".m2")]) mkdirSync(folder, { recursive: true });
  writeFileSync(join(home, ".m2/settings.xml"), network.mavenSettings);
  showInCopy(job, session?.git ?? command.gitFolder);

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
  stage({ ...job, hostInfo: { ...hostInfo, path } }, view, { env, services, isolated: false });

  const shown = hostInfo.mounts.flatMap((mount) => (mount.kind === "read" ? mount.source : []));
  const access = {
    hidden: [options.root, ...hostInfo.privates, ...hostInfo.credentials],
    readable: [
      ...shown.filter((folder) => folder !== options.root),
      ...job.packages.map(({ source }) => source),
      ...certificates.values(),
      ...(command.gitFolder ? [command.gitFolder] : []),
      control,
    ],
    writable: [command.folder, scratch, tmp, home, GOCACHE, ...(session?.git ? [session.git] : [])],
    online: job.keptHome !== undefined,
  };
  const result = await runtime.confine(
    `/bin/sh ${quote(join(control, "launch"))}`,
    rulesFor(access, process.platform),
    (argv) => supervise({ argv, cwd: command.folder, scratch, limits, command }, signal),
  );
  return withTroubles(result, network);
}

/** A limit that someone has stated is kept, or nothing runs. */
function refuseLimits(policy: SandboxPolicy): void {
  const stated = UNENFORCED.filter((key) => policy[key] !== undefined).map((key) => `sandbox.${key}`);
  if (stated.length === 0) return;
  throw new BelayError(
    "blocked",
    "sandbox_unavailable",
    `This sandbox limits only time and output, and cannot enforce ${stated.join(", ")}.`,
    `Take that out of ${POLICY_FILE}, or run Belay on Linux with bubblewrap.`,
  );
}

/** The history, and the user's mounts that lie in the checkout, stand in the copy as pointers for one command. */
function showInCopy({ options: { root }, hostInfo, command: { folder }, defer }: SandboxJob, gitFolder?: string): void {
  const put = (path: string, make: (at: string) => void): void => {
    if (!isVacant(folder, path)) return;
    make(join(folder, path));
    defer(() => (isPlainFolder(folder, dirname(path)) ? remove(join(folder, path)) : undefined));
  };
  if (gitFolder) put(".git", (at) => writeFileSync(at, `gitdir: ${gitFolder}\n`));
  for (const mount of hostInfo.grants.mounts)
    if (mount !== root && isWithin(mount, root)) put(relative(root, mount), (at) => symlinkSync(mount, at));
}

/** A rule opens what a link leads to and not the link, so a program that is one in a hidden folder gets another. */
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
