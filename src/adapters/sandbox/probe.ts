import { execFile } from "node:child_process";
import { mkdirSync } from "node:fs";
import type { Unavailable } from "../../domain/ports/sandbox.ts";
import { bwrapArguments, INSIDE, type Mount } from "./bwrap.ts";
import { cacheDir } from "./cache-dirs.ts";
import { readIfThere } from "./folders.ts";
import { MIB } from "./limits.ts";
import { identity, systemMounts } from "./system.ts";
import { onPath } from "./toolchains.ts";
import { wslVersion } from "./wsl.ts";

const INSTALL = "`sudo apt install bubblewrap`, `sudo dnf install bubblewrap` or `sudo pacman -S bubblewrap`";

export interface Bubblewrap {
  readonly program: string;
  /** From version 0.11 on. */
  readonly overlays: boolean;
}

/** Finds bubblewrap and tries it. Having the options for overlays is not enough: the kernel must allow them too. */
export async function chooseBubblewrap(
  { env, stateFolder }: { readonly env: NodeJS.ProcessEnv; readonly stateFolder: string },
  platform: NodeJS.Platform = process.platform,
): Promise<Bubblewrap | Unavailable> {
  if (platform !== "linux")
    return {
      message: `bubblewrap needs Linux, and this is ${platform}.`,
      cure: "Run Belay in WSL 2 or a Linux virtual machine. `--unsafe-no-sandbox` runs commands with no isolation.",
    };
  const program = onPath("bwrap", env);
  if (!program)
    return {
      message: "The sandbox needs bubblewrap, and `bwrap` is not on the PATH.",
      cure: `Install it: ${INSTALL}.`,
    };
  const source = cacheDir(stateFolder, "commands");
  mkdirSync(source, { recursive: true, mode: 0o700 });
  if (!(await attempt(program, [{ kind: "overlay", source, target: INSIDE.scratch }])))
    return { program, overlays: true };
  const complaint = await attempt(program, []);
  return complaint ? diagnose(complaint) : { program, overlays: false };
}

/** What went wrong with an empty command, if anything did. */
function attempt(program: string, extra: readonly Mount[]): Promise<string | undefined> {
  const cell = { mounts: [...systemMounts(), ...extra], cwd: "/", ...identity(), memoryMountBytes: MIB };
  return new Promise((resolve) => {
    const args = [...bwrapArguments(cell), "/bin/sh", "-c", ":"];
    execFile(program, args, { env: {}, timeout: 60_000 }, (error, _output, complaint) =>
      resolve(error ? complaint.trim() || `${program} ended with ${error.code ?? error.signal}` : undefined),
    );
  });
}

/** The cause and the cure, from what bubblewrap said and how the kernel is set. */
export function diagnose(complaint: string, sysctl: (name: string) => string = readSysctl): Unavailable {
  const because = (cause: string, cure: string): Unavailable => ({ message: `${cause} (${complaint})`, cure });
  if (wslVersion(sysctl("kernel.osrelease")) === 1)
    return because(
      "This is WSL 1, which has no Linux kernel to make a sandbox with.",
      "In PowerShell, find your distribution's name with `wsl --list`, then run `wsl --set-version NAME 2`.",
    );
  if (/Unknown option/.test(complaint))
    return because(
      "The sandbox needs bubblewrap 0.8 or later.",
      "Put a newer `bwrap` on the PATH. Debian 12, Ubuntu 24.04 and conda-forge have one.",
    );
  const isRefusal = /RTM_NEWADDR|[ug]id map|namespace|make \/ slave|pivot_root|mount proc/i.test(complaint);
  if (!isRefusal)
    return because(
      "The sandbox did not start.",
      `Check that what it names exists and that you may read it. To mend bubblewrap itself, reinstall it: ${INSTALL}.`,
    );
  if (sysctl("kernel.apparmor_restrict_unprivileged_userns") === "1")
    return because(
      "AppArmor does not let bubblewrap make a sandbox.",
      [
        "Load the profile that allows it:",
        "  sudo apt install apparmor-profiles",
        "  sudo install -m 644 /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/",
        "  sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict",
      ].join("\n"),
    );
  for (const [name, value] of Object.entries({
    "kernel.unprivileged_userns_clone": 1,
    "user.max_user_namespaces": 15000,
  }))
    if (sysctl(name) === "0")
      return because(
        "User namespaces are turned off, and the sandbox needs them.",
        `Run \`sudo sysctl -w ${name}=${value}\`, and put the setting in /etc/sysctl.d/ to keep it.`,
      );
  return because(
    "This system does not let bubblewrap make its namespaces, as is usual inside a container.",
    "Run Belay outside the container, or start that with `--security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined`.",
  );
}

function readSysctl(name: string): string {
  return readIfThere(`/proc/sys/${name.replace(".", "/")}`).trim();
}
