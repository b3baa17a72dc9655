import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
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

/** A real repository on `main` with one commit. */
export function repositoryWith(files) {
  const folder = join(scratch(), "repo");
  mkdirSync(folder);
  git(folder, "init", "-q", "-b", "main");
  commit(folder, files);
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
