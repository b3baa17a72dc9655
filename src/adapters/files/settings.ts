import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join, resolve } from "node:path";
import { POLICY_FILE, Policy } from "../../domain/policy.ts";
import { Settings } from "../../domain/settings.ts";
import { type FileKind, parseFileAs } from "./document.ts";
import { readBytes, toText } from "./text.ts";

const SETTINGS: FileKind<Settings> = {
  schema: Settings,
  name: "settings",
  neighbours: { [`the repository's ${POLICY_FILE}`]: Policy },
};

export function stateFolder(env: NodeJS.ProcessEnv): string {
  return ownFolder(env, env.XDG_STATE_HOME, ".local/state");
}

export function settingsFile(env: NodeJS.ProcessEnv): string {
  return join(ownFolder(env, env.XDG_CONFIG_HOME, ".config"), "config.yaml");
}

/** Returns the defaults if there is no settings file. */
export async function readSettings(env: NodeJS.ProcessEnv): Promise<Settings> {
  const file = settingsFile(env);
  if (!existsSync(file)) return Settings.parse({});
  return parseFileAs(SETTINGS, toText(await readBytes(file, file), file), file);
}

/** The XDG specification says to ignore a variable that is empty or relative. */
function ownFolder(env: NodeJS.ProcessEnv, xdgFolder: string | undefined, underHome: string): string {
  if (env.BELAY_HOME) return resolve(env.BELAY_HOME);
  return join(xdgFolder && isAbsolute(xdgFolder) ? xdgFolder : join(env.HOME || homedir(), underHome), "belay");
}
