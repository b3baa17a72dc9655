import { execFileSync, spawnSync } from "node:child_process";
import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";

/** An empty folder that is removed when the test ends. */
export function scratch() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "belay-test-")));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Objects are written as JSON, `null` removes the file, and `undefined` leaves it out. */
export function writeFiles(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    if (content === undefined) continue;
    const file = join(folder, name);
    mkdirSync(dirname(file), { recursive: true });
    if (content === null) rmSync(file);
    else if (typeof content === "string" || content instanceof Uint8Array) writeFileSync(file, content);
    else writeFileSync(file, JSON.stringify(content, null, 2));
  }
}

export function git(cwd, ...args) {
  const identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"];
  return execFileSync("git", [...identity, ...args], { cwd, encoding: "utf8", stdio: "pipe" }).trim();
}

export function commit(folder, files = {}, message = "snapshot") {
  writeFiles(folder, files);
  git(folder, "add", "-A");
  git(folder, "commit", "--allow-empty", "-qm", message);
  return git(folder, "rev-parse", "HEAD");
}

/** The content of `.git` for each set of files that a test has committed. A folder has no content. */
const gitFolders = new Map();

/** A real repository on `main` with one commit. Git makes it once for each set of files, and later tests get a copy. */
export function repositoryWith(files) {
  const folder = join(scratch(), "repo");
  const [gitFolder, key] = [join(folder, ".git"), JSON.stringify(files)];
  mkdirSync(gitFolder, { recursive: true });
  if (gitFolders.has(key)) {
    writeFiles(folder, files);
    for (const [name, content] of gitFolders.get(key)) {
      if (content) writeFileSync(join(gitFolder, name), content);
      else mkdirSync(join(gitFolder, name), { recursive: true });
    }
    return folder;
  }
  git(folder, "init", "-q", "-b", "main");
  commit(folder, files);
  const names = readdirSync(gitFolder, { recursive: true }).filter((name) => !name.endsWith(".sample"));
  const contentOf = (path) => statSync(path).isFile() && readFileSync(path);
  gitFolders.set(
    key,
    names.sort().map((name) => [name, contentOf(join(gitFolder, name))]),
  );
  return folder;
}

/** Skips the test on a laptop that lacks one of the programs, naming it. In CI it fails instead. */
export function needs(context, ...programs) {
  const isMissing = (name) => spawnSync("sh", ["-c", 'command -v "$0"', name]).status !== 0;
  lacks(context, programs.filter(isMissing));
}

/** Likewise for Python, and for its packages. */
export function needsPython(context, ...packages) {
  needs(context, "python3");
  const missing = packages.filter((name) => spawnSync("python3", ["-c", `import ${name}`]).status !== 0);
  lacks(
    context,
    missing.map((name) => `the Python package ${name}`),
  );
}

function lacks(context, missing) {
  if (missing.length === 0) return;
  if (process.env.CI) throw new Error(`CI must install ${missing.join(", ")}`);
  context.skip(`needs ${missing.join(", ")}`);
}
