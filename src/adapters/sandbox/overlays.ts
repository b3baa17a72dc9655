import { existsSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import type { Mount } from "./bwrap.ts";
import { markUsed, publish, shelf } from "./cache-dirs.ts";
import { isPlainFolder, isWithin, mirror, stamp } from "./folders.ts";
import type { Job } from "./job.ts";
import { landmarks, makeToolCaches, TOOL_CACHES } from "./mounted-dependencies.ts";

/**
 * Shows a folder that the command cannot change for anyone else. With no overlays it is read-only, and `node_modules`
 * gets empty places where tools write: vitest does not start without one.
 */
export async function throwAway(job: Job, source: string, target: string, overlays: boolean): Promise<Mount[]> {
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
async function withToolCaches({ options, work }: Job, source: string): Promise<string> {
  const name = `modules-${stamp(landmarks(source))}`;
  const entry = join(shelf(options.stateFolder, "caches"), name);
  if (!existsSync(entry)) {
    const draft = join(work, name);
    await mirror(source, draft);
    makeToolCaches(draft);
    await publish(draft, entry);
  }
  markUsed(entry);
  return entry;
}
