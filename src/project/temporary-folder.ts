import { execFile } from "node:child_process";
import { mkdir, mkdtemp, realpath, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";

export type Texts = Readonly<Record<string, string>>;

/** Runs the work in a temporary folder, and deletes the folder afterwards. */
export async function withFolder<T>(name: string, work: (folder: string) => Promise<T>): Promise<T> {
  const folder = await realpath(await mkdtemp(join(tmpdir(), `belay-${name}-`)));
  try {
    return await work(folder);
  } finally {
    await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}

export async function writeTexts(folder: string, files: Texts): Promise<void> {
  await mkdir(folder, { recursive: true });
  for (const [path, content] of Object.entries(files)) {
    await mkdir(dirname(join(folder, path)), { recursive: true });
    await writeFile(join(folder, path), content);
  }
}

/** Creates a repository with one commit of these files. */
export async function makeRepository(cwd: string, files: Texts, env: NodeJS.ProcessEnv): Promise<void> {
  await writeTexts(cwd, files);
  await plainGit(["init", "-q", "--template="], cwd, env);
  await plainGit(["add", "-Af"], cwd, env);
  const identity = ["-c", "user.name=belay", "-c", "user.email=belay@example.invalid", "-c", "maintenance.auto=false"];
  await plainGit([...identity, "commit", "--allow-empty", "-qm", "Begin"], cwd, env);
}

/** Runs git without any of the user's configuration. */
export async function plainGit(args: readonly string[], cwd: string, { PATH }: NodeJS.ProcessEnv): Promise<string> {
  return (await promisify(execFile)("git", args, { cwd, env: { PATH, GIT_CONFIG_NOSYSTEM: "1" } })).stdout;
}
