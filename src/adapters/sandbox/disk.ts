import { execFile } from "node:child_process";
import { close, openSync, statfsSync, statSync } from "node:fs";
import { promisify } from "node:util";
import { entriesOf } from "./folders.ts";
import { MIB } from "./limits.ts";

const BLOCK_BYTES = 512;
/** File times come from a coarser clock than ours. */
const CLOCK_SLACK_MS = 20;

/** Everywhere that a command can write. */
export interface Writable {
  /** Folders of the host, on one file system. */
  readonly folders: readonly [string, ...string[]];
  /** As the command sees them: one path for each file system that lives in memory. */
  readonly inMemory: readonly string[];
}

interface DiskMeter {
  /** `processes` are folders of /proc. */
  isFull(processes: readonly string[]): Promise<boolean>;
  close(): Promise<void>;
}

/**
 * Counts what a command has written. Walking a copy is slow, so that waits until the whole file system has grown by
 * enough that the command could be the cause.
 */
export function diskMeter(sandboxRoot: string, { folders, inMemory }: Writable, limitBytes: number): DiskMeter {
  const since = new Date(Date.now() - CLOCK_SLACK_MS);
  // Opened before the command starts, as it could move a mount point.
  const mounts = inMemory.map((path) => openSync(sandboxRoot + path, "r"));
  const usedAtFirst = usedBytes(folders[0]);
  let used = usedAtFirst;
  let [counted, grown] = [0, 0];

  return {
    async isFull(processes) {
      const room = limitBytes - mounts.reduce((all, fd) => all + usedBytes(`/proc/self/fd/${fd}`), 0);
      const now = usedBytes(folders[0]);
      grown += Math.max(0, now - used);
      used = now;
      // Half, since others may free space while the command takes it.
      if (grown > Math.max((room - counted) / 2, limitBytes / 64)) {
        grown = 0;
        counted = deletedBytes(processes, folders[0]) + ((await writtenBytes(folders, since)) ?? now - usedAtFirst);
      }
      return counted >= room;
    },
    async close() {
      await Promise.all(mounts.map((fd) => promisify(close)(fd)));
    },
  };
}

function usedBytes(path: string): number {
  try {
    const { blocks, bfree, bsize } = statfsSync(path);
    return (blocks - bfree) * bsize;
  } catch {
    return 0;
  }
}

/** Undefined if the command has closed a folder to us. Files that vanish under `find` do no harm. */
function writtenBytes(folders: readonly string[], since: Date): Promise<number | undefined> {
  const args = [...folders, "-newerct", since.toISOString(), "-printf", "%i %b\\n"];
  const options = { env: { PATH: process.env.PATH }, maxBuffer: 256 * MIB };
  return new Promise((resolve) => {
    execFile("find", args, options, (_error, listing, complaint) => {
      if (complaint.includes("Permission denied")) return resolve(undefined);
      const files = [...new Set(listing.split("\n"))];
      resolve(files.reduce((all, file) => all + Number(file.split(" ")[1] ?? 0) * BLOCK_BYTES, 0));
    });
  });
}

/** Files that have lost their name, yet take space for as long as they are open. */
function deletedBytes(processes: readonly string[], folder: string): number {
  const sizes = new Map<number, number>();
  for (const process of processes) {
    for (const { name } of entriesOf(`${process}/fd`)) {
      try {
        const { nlink, dev, ino, blocks } = statSync(`${process}/fd/${name}`);
        if (nlink === 0 && dev === statSync(folder).dev) sizes.set(ino, blocks * BLOCK_BYTES);
      } catch {
        // Closed meanwhile.
      }
    }
  }
  return [...sizes.values()].reduce((all, bytes) => all + bytes, 0);
}
