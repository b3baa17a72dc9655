import { appendFileSync, cpSync, mkdirSync, renameSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import type { Mount } from "./bwrap.ts";
import { isPlainFolder, isWithin, remove } from "./file-system.ts";
import type { SandboxJob } from "./job.ts";
import { tryLstat } from "./mount-points.ts";

/**
 * These host folders persist between an agent's commands. They may contain anything, so Belay never reads them or runs
 * the host's git on them.
 */
export interface ShellSession {
  readonly tmp: string;
  readonly git?: string;
}

const GIT_CONFIG =
  "[user]\nname = Agent\nemail = agent@belay.invalid\n[gc]\nauto = 0\n[advice]\ndetachedHead = false\n";

/** `historySeenAt` is where the command finds the read-only `gitFolder`, whose objects the session's git borrows. */
export async function openSession(
  { command }: SandboxJob,
  historySeenAt = command.gitFolder,
): Promise<ShellSession | undefined> {
  const { sessionFolder: folder, gitFolder } = command;
  if (folder === undefined) return undefined;
  const [tmp, git] = [join(folder, "tmp"), join(folder, "git")];
  if (!isPlainFolder(folder, "tmp")) {
    await remove(tmp);
    mkdirSync(tmp, { recursive: true, mode: 0o700 });
  }
  if (gitFolder === undefined) return { tmp };
  if (isPlainFolder(folder, "git") && tryLstat(git, "HEAD")) return { tmp, git };

  const draft = join(folder, "draft");
  await Promise.all([remove(git), remove(draft)]);
  cpSync(gitFolder, draft, { recursive: true, filter: (source) => source !== join(gitFolder, "objects") });
  mkdirSync(join(draft, "objects/info"), { recursive: true });
  writeFileSync(join(draft, "objects/info/alternates"), `${historySeenAt}/objects\n`);
  appendFileSync(join(draft, "config"), GIT_CONFIG);
  renameSync(draft, git);
  return { tmp, git };
}

/**
 * Removes anything but real folders on the way to each mount point under `/tmp`. Before version 0.12, bubblewrap
 * follows a symlink left there by an earlier command, and creates files wherever that leads on the host.
 */
export async function clearMountPoints({ tmp }: ShellSession, mounts: readonly Mount[]): Promise<void> {
  for (const { target } of mounts.filter(({ target }) => target !== "/tmp" && isWithin(target, "/tmp"))) {
    const names = relative("/tmp", target).split("/");
    const obstacle = names.map((_, index) => join(...names.slice(0, index + 1))).find((at) => !isPlainFolder(tmp, at));
    if (obstacle !== undefined) await remove(join(tmp, obstacle));
  }
}
