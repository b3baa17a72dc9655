import { lstatSync, mkdirSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { copyTree, entriesOf, isPlainFolder, readIfThere, remove } from "./file-system.ts";
import type { SandboxJob } from "./job.ts";
import { isVacant } from "./mount-points.ts";
import { isVirtualenv, sitePackages } from "./mounted-dependencies.ts";

const MAX_SMALL_BYTES = 65_536;

/** Copies dependencies and links packages, for backends without mounts. Returns the command's home folder. */
export async function provideDependencies(job: SandboxJob): Promise<string> {
  const home = job.setupHome ?? join(job.work, "home");
  mkdirSync(home, { recursive: true });
  for (const { source, path } of job.packages) {
    mkdirSync(dirname(join(home, path)), { recursive: true });
    symlinkSync(source, join(home, path));
  }
  await copyDependencies(job);
  return home;
}

/** Through a symlink, workspace packages and editable installs would load the checkout's code, not the copy's. */
async function copyDependencies({ options, command, dependencies, install }: SandboxJob): Promise<void> {
  for (const { source, path } of dependencies) {
    const target = join(command.folder, path);
    const ignore = join(target, ".gitignore");
    const mark = `# Lent by Belay from ${source}\n*\n`;
    // An earlier command may have left a symlink or a named pipe on this path.
    const found = isPlainFolder(command.folder, path) && isSmallFile(ignore) ? readIfThere(ignore) : "";
    if (found !== mark && found.startsWith("# Lent by Belay")) await remove(target);
    if (!isVacant(command.folder, path)) continue;
    await copyTree(source, target);
    if (isVirtualenv(target)) relocate(target, install?.seenAt ?? options.root, command.folder);
    rmSync(ignore, { force: true, recursive: true });
    writeFileSync(ignore, mark);
  }
}

/** A virtualenv names the project's folder in its scripts, and in the files that make an install editable. */
function relocate(virtualenv: string, from: string, to: string): void {
  const filesIn = (folder: string): string[] =>
    entriesOf(folder).flatMap((entry) => (entry.isFile() ? join(folder, entry.name) : []));
  const scripts = filesIn(join(virtualenv, "bin")).filter((file) => statSync(file).size < MAX_SMALL_BYTES);
  const hooks = sitePackages(virtualenv)
    .flatMap(filesIn)
    .filter((file) => /(\.pth|\.egg-link|editable[^/]*\.py)$/.test(file));
  // Setup created these folders, and a symlink among them could redirect the write out of the copy.
  for (const file of [...scripts, ...hooks].filter((at) =>
    isPlainFolder(virtualenv, relative(virtualenv, dirname(at))),
  )) {
    const text = readFileSync(file, "utf8");
    if (text.includes(from) && !text.includes("\0")) writeFileSync(file, text.split(from).join(to));
  }
}

function isSmallFile(file: string): boolean {
  const stats = lstatSync(file, { throwIfNoEntry: false });
  return stats?.isFile() === true && stats.size < MAX_SMALL_BYTES;
}
