import { lstat, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { settingsFile } from "../../adapters/files/settings.ts";
import { readProject } from "../../adapters/project/detect.ts";
import { writeEditorSchema } from "../../adapters/project/editor.ts";
import { registryHosts } from "../../adapters/project/registries.ts";
import { starterPolicy } from "../../adapters/project/starter.ts";
import { BelayError } from "../../domain/error.ts";
import { POLICY_FILE } from "../../domain/policy.ts";
import { openProject, type Place } from "../../project/project.ts";
import { schema } from "./schema.ts";

export interface InitOptions extends Place {
  /** Replace a `belay.yaml` that is already there. */
  force?: boolean;
  /** Propose the file without writing it. */
  dryRun?: boolean;
}

export interface Initialised {
  readonly file: string;
  readonly written: boolean;
  readonly content: string;
  /** The package managers and build tools that were recognised. */
  readonly tools: readonly string[];
  readonly setup?: string;
  readonly build?: string;
  /** Empty if no way to test the project was found. */
  readonly checks: readonly string[];
  readonly commands: readonly string[];
  /** A `setup` that was left as a comment, because the user's settings allow it no host. */
  readonly unused_setup?: {
    readonly command: string;
    readonly settings_file: string;
    /** The registries that the user's own package managers name; some do not tell. */
    readonly hosts: readonly string[];
  };
}

/** Writes a first `belay.yaml` at the repository's root. It reads the project's files and runs none of its code. */
export async function init(options: InitOptions = {}): Promise<Initialised> {
  const { env = process.env, force = false, dryRun = false } = options;
  const { repository, settings } = await openProject(options);
  const file = join(repository.root, POLICY_FILE);
  if (!force && !dryRun && (await lstat(file).catch(() => undefined)))
    throw new BelayError(
      "failed",
      "already_exists",
      `${file} exists already.`,
      "`belay init --dry-run` shows what would be proposed, `--force` replaces the file, and `--schema` serves your editor.",
    );

  const project = await readProject(repository, await repository.workingTree());
  const installs = settings.package_hosts.length > 0;
  const content = starterPolicy(project, installs);
  if (!dryRun) {
    // Writing in place would follow a symlink out of the repository.
    if (force) await rm(file, { force: true });
    await writeFile(file, content, { flag: "wx" });
    await writeEditorSchema(repository.root, schema("policy"));
  }
  const { setup, ...rest } = project;
  const result = { file, written: !dryRun, content, ...rest };
  if (setup === undefined || installs) return { ...result, setup };
  const hosts = await registryHosts(project.tools, env);
  return { ...result, unused_setup: { command: setup, settings_file: settingsFile(env), hosts } };
}

/** Writes only the schema that the first line of `belay.yaml` names, as a new clone or a newer Belay needs. */
export async function initSchema(place: Place = {}): Promise<{ readonly file: string }> {
  const { repository } = await openProject(place);
  return { file: await writeEditorSchema(repository.root, schema("policy")) };
}
