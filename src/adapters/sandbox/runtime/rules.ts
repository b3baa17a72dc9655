import { existsSync, realpathSync } from "node:fs";
import type { SandboxRuntimeConfig } from "@anthropic-ai/sandbox-runtime";
import { BelayError } from "../../../domain/error.ts";
import { isWithin } from "../file-system.ts";

/** Users and programs keep data in these folders. The rest is the system and its toolchains, and stays readable. */
const DATA_FOLDERS = {
  darwin: [
    ...["/Users", "/Volumes", "/private/tmp", "/private/var/tmp", "/private/var/folders", "/private/var/root"],
    ...["/Library/Keychains", "/opt/homebrew/var", "/usr/local/var"],
  ],
  linux: ["/home", "/root", "/tmp", "/var", "/run", "/mnt", "/media", "/srv"],
};
/** The runtime makes these writable by default, which would let one command leave a file for the next. */
const COMMON_FOLDERS = ["/tmp/claude", "/private/tmp/claude"];

interface Access {
  /** These are unreadable, except for any `readable` and `writable` paths inside them. */
  readonly hidden: readonly string[];
  readonly readable: readonly string[];
  readonly writable: readonly string[];
  /** Only `setup` is online. */
  readonly online: boolean;
}

export function rulesFor(access: Access, platform: NodeJS.Platform): SandboxRuntimeConfig {
  const isMac = platform === "darwin";
  const denyRead = real([...DATA_FOLDERS[isMac ? "darwin" : "linux"], ...access.hidden]);
  const allowWrite = real(access.writable);
  const shown = real(access.readable).filter((path) => denyRead.some((folder) => isWithin(path, folder)));
  return {
    filesystem: {
      denyRead: [...denyRead, ...COMMON_FOLDERS],
      allowRead: [...shown, ...allowWrite],
      allowWrite,
      denyWrite: COMMON_FOLDERS,
    },
    network: {
      allowedDomains: [],
      deniedDomains: [],
      allowLocalBinding: true,
      // Linux cannot filter sockets by path, but those in hidden folders are unreachable there anyway.
      ...(isMac ? { allowUnixSockets: allowWrite } : { allowAllUnixSockets: true }),
    },
    // Go checks certificates through a macOS system service.
    enableWeakerNetworkIsolation: isMac && access.online,
  };
}

/** The runtime matches real paths, and would misread a path with a bracket as a glob. */
function real(paths: readonly string[]): string[] {
  const found = [...new Set(paths.filter((path) => existsSync(path)).map((path) => realpathSync(path)))];
  const invalid = found.find((path) => /[*?[\]]/.test(path));
  if (invalid === undefined) return found;
  const message = `This sandbox cannot protect a path that contains *, ?, [ or ] (got "${invalid}").`;
  throw new BelayError("blocked", "sandbox_unavailable", message, "Rename that folder.");
}
