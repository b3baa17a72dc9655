import { existsSync, realpathSync } from "node:fs";
import type { SandboxRuntimeConfig } from "@anthropic-ai/sandbox-runtime";
import { BelayError } from "../../../domain/error.ts";
import { isWithin } from "../folders.ts";

/** Where people and programs keep data. The rest of the machine is the system and its toolchains, and can be read. */
const DATA_FOLDERS = {
  darwin: [
    ...["/Users", "/Volumes", "/private/tmp", "/private/var/tmp", "/private/var/folders", "/private/var/root"],
    ...["/Library/Keychains", "/opt/homebrew/var", "/usr/local/var"],
  ],
  linux: ["/home", "/root", "/tmp", "/var", "/run", "/mnt", "/media", "/srv"],
};
/** The runtime opens these to every command, so that one could leave a file there for the next. */
const COMMON_FOLDERS = ["/tmp/claude", "/private/tmp/claude"];

interface Access {
  /** Unreadable wherever they lie, save for the `readable` and `writable` places inside them. */
  readonly hidden: readonly string[];
  readonly readable: readonly string[];
  readonly writable: readonly string[];
  /** For `setup`. */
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
      // Linux cannot tell sockets by their path, but there those in hidden folders are out of reach anyway.
      ...(isMac ? { allowUnixSockets: allowWrite } : { allowAllUnixSockets: true }),
    },
    // Go checks certificates through a service of macOS.
    enableWeakerNetworkIsolation: isMac && access.online,
  };
}

/** The rules go by real paths, and would read one with a bracket as a pattern that does not match it. */
function real(paths: readonly string[]): string[] {
  const found = [...new Set(paths.filter((path) => existsSync(path)).map((path) => realpathSync(path)))];
  const odd = found.find((path) => /[*?[\]]/.test(path));
  if (odd === undefined) return found;
  const message = `This sandbox cannot guard a path with *, ?, [ or ] in it, such as ${odd}.`;
  throw new BelayError("blocked", "sandbox_unavailable", message, "Rename that folder.");
}
