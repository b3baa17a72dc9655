import { existsSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import type { Mount } from "./bwrap.ts";
import { cacheDir, markUsed, publish } from "./cache-dirs.ts";
import { isPlainFolder, isWithin, mirror, stamp } from "./folders.ts";
import type { SandboxJob } from "./job.ts";
import { landmarks, makeToolCaches, TOOL_CACHES } from "./mounted-dependencies.ts";

/**
 * Shows a folder that the command cannot change for anyone else. With no overlays it is read-only, and `node_modules`
 * gets empty places where tools write: vitest does not start without one.
 */
export async function throwAway(job: SandboxJob, source: string, target: string, overlays: boolean): Promise<Mount[]> {
  if (overlays && statSync(source).isDirectory()) return [{ kind: "overlay", source, target }];
  if (basename(target) !== "node_modules") return [{ kind: "read", source, target }];
  const shown = isWithin(source, job.options.stateFolder) ? source : await withToolCaches(job, source);
  const caches = TOOL_CACHES.filter((name) => isPlainFolder(shown, name));
  return [
    { kind: "read", source: shown, target },
    ...caches.map((name): Mount => ({ kind: "memory", target: join(target, name) })),
  ];
}

/** The user's checkout is not ours to make mount points in, so they go into a mirror of the folder. */
async function withToolCaches({ options, work }: SandboxJob, source: string): Promise<string> {
  const name = `modules-${stamp(landmarks(source))}`;
  const entry = join(cacheDir(options.stateFolder, "caches"), name);
  if (!existsSync(entry)) {
    const draft = join(work, name);
    await mirror(source, draft);
    makeToolCaches(draft);
    await publish(draft, entry);
  }
  markUsed(entry);
  return entry;
}
