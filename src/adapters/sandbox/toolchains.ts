import { accessSync, constants, existsSync, lstatSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import type { Mount } from "./bwrap.ts";
import { isWithin } from "./folders.ts";
import { SYSTEM_FOLDERS } from "./system.ts";

/** A folder of the PATH is not shown for being on it: a person's own scripts hold tokens. These programs are. */
const PROGRAMS = [
  ...["node", "npm", "npx", "pnpm", "yarn", "corepack", "bun", "deno"],
  ...["python3", "python", "pytest", "uv", "uvx", "poetry", "ruff", "mypy", "tox"],
  ...["go", "gofmt", "golangci-lint", "gotestsum", "cargo", "rustc", "java", "mvn", "gradle", "ruby"],
  ...["git", "make", "just", "cmake", "cc", "postgres", "psql", "redis-server"],
];

/** Where an installation may keep the token of a registry. */
const CREDENTIALS = ["etc/npmrc", ".condarc", "pip.conf"];

export function pathFolders(env: NodeJS.ProcessEnv): string[] {
  const folders = (env.PATH ?? "").split(":").filter((folder) => isAbsolute(folder));
  return [...new Set(folders.map((folder) => resolve(folder)))];
}

export function onPath(name: string, env: NodeJS.ProcessEnv): string | undefined {
  return pathFolders(env)
    .map((folder) => join(folder, name))
    .find(isProgram);
}

/** By name, the first of each known program on the PATH. */
export function knownPrograms(env: NodeJS.ProcessEnv): Map<string, string> {
  return new Map(PROGRAMS.flatMap((name) => [onPath(name, env) ?? []].flat().map((file) => [name, file])));
}

/**
 * What to show so that the programs run, and the `folders` with them. An installation that holds one of the `guarded`
 * folders is no installation, and only the program's own file is shown of it.
 */
export function toolchainMounts(
  programs: readonly string[],
  folders: readonly string[],
  guarded: readonly string[],
): Mount[] {
  const isSafe = (folder: string): boolean => !guarded.some((path) => isWithin(path, realpathSync(folder)));
  const places = folders.filter((folder) => existsSync(folder) && isSafe(folder)).flatMap((f) => [f, realpathSync(f)]);
  const links = new Map<string, string>();
  const files = new Set(programs.filter(isProgram));
  for (const file of files) {
    const prefix = installationOf(file);
    const target = lstatSync(file).isSymbolicLink() && resolve(realpathSync(dirname(file)), readlinkSync(file));
    files.add(target && existsSync(target) ? target : realpathSync(file));
    if (prefix && isSafe(prefix)) {
      places.push(prefix);
      // A virtualenv, as pipx makes for each tool, leans on an interpreter elsewhere.
      if (isProgram(join(prefix, "bin/python"))) files.add(join(prefix, "bin/python"));
    } else if (target) links.set(file, realpathSync(file));
    else places.push(file);
  }

  const isCovered = (path: string): boolean =>
    [...SYSTEM_FOLDERS, "/etc/alternatives"].some((folder) => isWithin(path, folder)) ||
    places.some((place) => place !== path && isWithin(path, place));
  const shown = [...new Set(places)].filter((place) => !isCovered(place));
  return [
    ...shown.map((place): Mount => ({ kind: "read", source: place, target: place })),
    ...[...links].flatMap(([target, source]): Mount[] => (isCovered(target) ? [] : [{ kind: "link", source, target }])),
  ];
}

export function credentialsIn(installations: readonly string[]): string[] {
  const files = installations.flatMap((folder) => CREDENTIALS.map((name) => join(folder, name)));
  return files.filter((file) => existsSync(file) && lstatSync(file).isFile());
}

/** `~/.cargo` and `~/.local` have a `bin` too, beside credentials and private data. */
function installationOf(file: string): string | undefined {
  const [folder, prefix] = [basename(dirname(file)), dirname(dirname(file))];
  const has = (name: string): boolean => existsSync(join(prefix, name));
  if (basename(prefix) === ".local") return undefined;
  if (folder === "shims" && ["versions", "installs"].some(has)) return prefix;
  if (folder === "bin" && ["lib", "libexec", "pkg/tool"].some(has)) return prefix;
  return /^.*\/node_modules\/(@[^/]+\/)?[^./][^/]*(?=\/)/.exec(file)?.[0];
}

function isProgram(file: string): boolean {
  try {
    // Most files that are asked about are missing, and an exception costs many times the look.
    if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return false;
    accessSync(file, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}
