import { existsSync, readFileSync, realpathSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import { BelayError } from "../../domain/error.ts";
import type { Settings } from "../../domain/settings.ts";

/** Grants are what the user's settings allow into one repository's sandbox. */
export interface Grants {
  readonly mounts: readonly string[];
  readonly port?: number;
  readonly env: Readonly<Record<string, string>>;
}

export function grantsFor(root: string, settings: Settings, home: string): Grants {
  const expand = (path: string): string => path.replace(/^~(?=\/|$)/, () => home);
  const isRoot = (path: string): boolean => isAbsolute(path) && existsSync(path) && realpathSync(path) === root;
  const [, own] = Object.entries(settings.repositories).find(([path]) => isRoot(expand(path))) ?? [];
  const mounts = settings.mounts.map((written) => {
    const path = expand(written);
    if (isAbsolute(path) && existsSync(path)) return resolve(path);
    const problem = isAbsolute(path) ? "does not exist" : "is not an absolute path";
    throw settingsError(`The mount ${written} ${problem}.`, "mounts");
  });
  const env = own?.env_file ? readVariables(resolve(root, expand(own.env_file))) : {};
  return { mounts, port: own?.forward_port, env };
}

/** No shell can pass on a variable with a name such as `npm_config_@scope:registry`. */
export function packageEnv({ package_env }: Settings): Readonly<Record<string, string>> {
  const invalid = Object.keys(package_env).find((name) => !/^[A-Za-z_]\w*$/.test(name));
  if (invalid === undefined) return package_env;
  throw settingsError(`A variable's name must be letters, digits and underscores (got "${invalid}").`, "package_env");
}

function readVariables(file: string): Record<string, string> {
  let text: string;
  try {
    text = new TextDecoder().decode(readFileSync(file));
  } catch (error) {
    throw settingsError(
      `The file of variables ${file} cannot be read (${(error as NodeJS.ErrnoException).code}).`,
      "env_file",
    );
  }
  if (text.includes("\0")) throw settingsError(`The file of variables ${file} is not UTF-8 text.`, "env_file");
  const entries = text.split(/\r\n?|\n/).flatMap((line, index): [string, string][] => {
    if (/^\s*(#|$)/.test(line)) return [];
    const [, name, value = ""] = /^\s*(?:export\s+)?([A-Za-z_]\w*)\s*=(.*)$/s.exec(line) ?? [];
    // The error does not quote the line, since it may contain a password.
    if (!name) throw settingsError(`Line ${index + 1} of ${file} is not NAME=value.`, "env_file");
    return [[name, /^\s*(["'])(.*?)\1\s*(#.*)?$/.exec(value)?.[2] ?? value.replace(/\s#.*/, "").trim()]];
  });
  return Object.fromEntries(entries);
}

export function settingsError(message: string, key: string): BelayError {
  return new BelayError("usage", "invalid_settings", message, `Fix \`${key}\` in your settings (config.yaml).`);
}
