import { existsSync, realpathSync } from "node:fs";
import { resolve } from "node:path";
import { BelayError } from "../../domain/error.ts";
import { errorSummary, fields, type GitResult, lines, outputOf, runGit } from "./git.ts";

/** A git hook that runs Belay exports these, and they would point every call at the hook's repository. */
const LOCATORS = /^GIT_(DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|PREFIX|OBJECT_DIRECTORY|\w+_PATHSPECS|TRACE.*)$/;

/** Gives access to the user's checkout, through a git that has their settings but runs no hooks or filters. */
export interface Checkout {
  readonly root: string;
  /** This is the path from the root to the folder where Belay started. It is empty or ends in a slash. */
  readonly prefix: string;
  /** All linked worktrees share this git directory. */
  readonly gitFolder: string;
  readonly objectFormat: string;
  readonly isShallow: boolean;
  /** The keys are in lower case, as git prints them. */
  readonly settings: ReadonlyMap<string, string>;
  git(args: readonly string[], input?: string | Uint8Array): Promise<GitResult>;
}

export async function findCheckout(cwd: string): Promise<Checkout> {
  if (!existsSync(cwd)) throw notARepository(cwd);
  const env = userEnvironment();
  const inherited = inheritedConfig();
  const flags = ["show-toplevel", "git-common-dir", "show-object-format", "is-shallow-repository", "show-prefix"];
  const [found, listed] = await Promise.all([
    runGit(["rev-parse", ...flags.map((flag) => `--${flag}`)], { cwd, env, config: inherited }),
    runGit(["config", "--list", "-z"], { cwd, env, config: inherited }),
  ]);
  if (found.code !== 0) throw refusal(cwd, found.errors);
  const [root = "", gitFolder = "", objectFormat = "", shallow, prefix = ""] = lines(found.output);
  const settings = new Map(fields(outputOf(listed)).map(setting));
  const config = { ...inherited, ...withoutPrograms(settings) };
  return {
    root: realpathSync(root),
    prefix,
    gitFolder: realpathSync(resolve(realpathSync(cwd), gitFolder)),
    objectFormat,
    isShallow: shallow === "true",
    settings,
    git: (args, input) => runGit(args, { cwd: root, env, config, input }),
  };
}

function userEnvironment(): NodeJS.ProcessEnv {
  const kept = Object.entries(process.env).filter(([name]) => !LOCATORS.test(name));
  return { ...Object.fromEntries(kept), GIT_OPTIONAL_LOCKS: "0", GIT_NO_LAZY_FETCH: "1", GIT_NO_REPLACE_OBJECTS: "1" };
}

/** Containers often grant `safe.directory` through the environment. */
function inheritedConfig(): Record<string, string> {
  const { env } = process;
  const pairs = Array.from({ length: Number(env.GIT_CONFIG_COUNT ?? 0) }, (_, index) => [
    env[`GIT_CONFIG_KEY_${index}`],
    env[`GIT_CONFIG_VALUE_${index}`],
  ]);
  return Object.fromEntries(pairs);
}

function setting(record: string): [string, string] {
  const [key = "", ...value] = record.split("\n");
  return [key, value.length === 0 ? "true" : value.join("\n")];
}

/** A filter may be a script from the change being checked, and the LFS filter writes to the git directory. */
function withoutPrograms(settings: ReadonlyMap<string, string>): Record<string, string> {
  const filters = [...settings.keys()].filter((key) => /^filter\..+\.(clean|smudge|process|required)$/.test(key));
  return {
    ...Object.fromEntries(filters.map((key) => [key, ""])),
    "core.fsmonitor": "",
    "core.hooksPath": "/dev/null",
  };
}

function refusal(cwd: string, errors: string): BelayError {
  const fix = /git config --global --add safe\.directory .*/.exec(errors)?.[0];
  if (fix) {
    const message = `git does not trust the repository at ${cwd}, because another user owns it.`;
    return new BelayError("blocked", "dubious_ownership", message, `If you trust it, run: ${fix}`);
  }
  if (/not a git repository/.test(errors)) return notARepository(cwd);
  const message = `git cannot open a working tree at ${cwd}: ${errorSummary(errors)}.`;
  return new BelayError("usage", "not_a_repository", message, "Run Belay in a checkout where `git status` works.");
}

function notARepository(cwd: string): BelayError {
  const next = "Go to your project's folder, or run `git init` and commit its files.";
  return new BelayError("usage", "not_a_repository", `${cwd} is not in a git repository.`, next);
}
