/** These are the paths of Belay's own folders inside the sandbox. */
export const SANDBOX_PATHS = {
  home: "/run/belay/home",
  scratch: "/run/belay/scratch",
  control: "/run/belay/control",
  history: "/run/belay/history",
} as const;

/** `source` is a host path, or for a `link` the symlink's text. Writes to an `overlay` are discarded. */
export type Mount =
  | {
      readonly kind: "read" | "write" | "overlay" | "device" | "link";
      readonly source: string;
      readonly target: string;
    }
  | { readonly kind: "memory" | "folder"; readonly target: string };

interface BwrapOptions {
  readonly mounts: readonly Mount[];
  readonly cwd: string;
  readonly uid: number;
  readonly gid: number;
  /** Each `memory` mount has this size. */
  readonly memoryMountBytes: number;
}

/** The arguments contain no environment variables, since any user of the host can read an argument list. */
export function bwrapArguments({ mounts, cwd, uid, gid, memoryMountBytes }: BwrapOptions): string[] {
  const depth = (mount: Mount): number => mount.target.split("/").length;
  const outermostFirst = mounts.toSorted((a, b) => depth(a) - depth(b));
  return [
    // `--unshare-all` carries on without a user namespace if it cannot make one; `--unshare-user` fails.
    ["--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL"],
    ["--uid", String(uid), "--gid", String(gid), "--hostname", "belay", "--clearenv"],
    // With the launcher as process 1, bubblewrap exits only after the kernel has ended every other process.
    ["--die-with-parent", "--new-session", "--as-pid-1"],
    ["--proc", "/proc", "--dev", "/dev"],
    ...outermostFirst.map((mount) => mountArguments(mount, memoryMountBytes)),
    // Root could write to /proc/sys, and /dev and / are in memory with no size limit.
    ["--remount-ro", "/proc", "--remount-ro", "/dev", "--remount-ro", "/"],
    ["--chdir", cwd],
  ].flat();
}

function mountArguments(mount: Mount, memoryMountBytes: number): string[] {
  switch (mount.kind) {
    case "read":
      return ["--ro-bind", mount.source, mount.target];
    case "write":
      return ["--bind", mount.source, mount.target];
    case "overlay":
      return ["--overlay-src", mount.source, "--tmp-overlay", mount.target];
    case "device":
      return ["--dev-bind", mount.source, mount.target];
    case "link":
      return ["--symlink", mount.source, mount.target];
    case "memory":
      return ["--size", String(memoryMountBytes), "--tmpfs", mount.target];
    case "folder":
      return ["--dir", mount.target];
  }
}
