import { existsSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import type { Mount } from "./bwrap.ts";
import { cacheDir, markUsed, moveIntoCache } from "./cache-dirs.ts";
import { filesFingerprint, hardLinkTree, isPlainFolder, isWithin } from "./file-system.ts";
import type { SandboxJob } from "./job.ts";
import { makeToolCaches, packageEntries, TOOL_CACHES } from "./mounted-dependencies.ts";

/**
 * Mounts a folder so that the command's writes do not last. Without overlays it is read-only, and `node_modules` gets
 * empty writable cache folders, since vitest does not start without one.
 */
export async function tempMounts(job: SandboxJob, source: string, target: string, overlays: boolean): Promise<Mount[]> {
  if (overlays && statSync(source).isDirectory()) return [{ kind: "overlay", source, target }];
  if (basename(target) !== "node_modules") return [{ kind: "read", source, target }];
  const shown = isWithin(source, job.options.stateFolder) ? source : await withToolCaches(job, source);
  const caches = TOOL_CACHES.filter((name) => isPlainFolder(shown, name));
  return [
    { kind: "read", source: shown, target },
    ...caches.map((name): Mount => ({ kind: "memory", target: join(target, name) })),
  ];
}

/** Belay must not create mount points in the user's checkout, so they go in a hard-linked copy of the folder. */
async function withToolCaches({ options, work }: SandboxJob, source: string): Promise<string> {
  const name = `modules-${filesFingerprint(packageEntries(source))}`;
  const entry = join(cacheDir(options.stateFolder, "caches"), name);
  if (!existsSync(entry)) {
    const draft = join(work, name);
    await hardLinkTree(source, draft);
    makeToolCaches(draft);
    await moveIntoCache(draft, entry);
  }
  markUsed(entry);
  return entry;
}
