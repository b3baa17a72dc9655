import { lstatSync, mkdirSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { isVacant } from "./copy.ts";
import { duplicate, entriesOf, isPlainFolder, readIfThere, remove } from "./folders.ts";
import type { SandboxJob } from "./job.ts";
import { isVirtualenv, sites } from "./mounted-dependencies.ts";

const MAX_SMALL_BYTES = 65_536;

/** Where nothing can be mounted, dependencies are copied and packages are linked. Returns the command's home folder. */
export async function furnish(job: SandboxJob): Promise<string> {
  const home = job.keptHome ?? join(job.work, "home");
  mkdirSync(home, { recursive: true });
  for (const { source, path } of job.packages) {
    mkdirSync(dirname(join(home, path)), { recursive: true });
    symlinkSync(source, join(home, path));
  }
  await copyDependencies(job);
  return home;
}

/** Through a symlink, workspace packages and editable installs would load the original, and so test that. */
async function copyDependencies({ options, command, dependencies, install }: SandboxJob): Promise<void> {
  for (const { source, path } of dependencies) {
    const target = join(command.folder, path);
    const ignore = join(target, ".gitignore");
    const mark = `# Lent by Belay from ${source}\n*\n`;
    // An earlier command may have left a link or a pipe on the way.
    const found = isPlainFolder(command.folder, path) && isSmallFile(ignore) ? readIfThere(ignore) : "";
    if (found !== mark && found.startsWith("# Lent by Belay")) await remove(target);
    if (!isVacant(command.folder, path)) continue;
    await duplicate(source, target);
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
  const hooks = sites(virtualenv)
    .flatMap(filesIn)
    .filter((file) => /(\.pth|\.egg-link|editable[^/]*\.py)$/.test(file));
  // Setup's code made these folders, and one that is a link would lead this write out of the copy.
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
