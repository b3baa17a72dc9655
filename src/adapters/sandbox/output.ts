import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { isPlainFolder, walk } from "./file-system.ts";
import { MIB } from "./limits.ts";

const MAX_REPORT_BYTES = 256 * MIB;

/** Keeps the start and the end of a stream, in bounded memory. */
export class OutputBuffer {
  bytes = 0;
  readonly #headBytes: number;
  readonly #tailBytes: number;
  readonly #head: Buffer[] = [];
  #tail: Buffer[] = [];
  #held = 0;

  constructor(maxBytes: number) {
    this.#headBytes = Math.floor(maxBytes / 2);
    this.#tailBytes = maxBytes - this.#headBytes;
  }

  add(chunk: Buffer): void {
    const room = Math.max(0, this.#headBytes - this.bytes);
    this.bytes += chunk.length;
    if (room > 0) this.#head.push(chunk.subarray(0, room));
    const rest = chunk.subarray(room);
    this.#tail.push(rest);
    this.#held += rest.length;
    if (this.#held > 2 * this.#tailBytes) this.#trim();
  }

  text(): string {
    this.#trim();
    const cut = this.bytes - this.#headBytes - this.#tailBytes;
    const gap = Buffer.from(cut > 0 ? `\n[${cut} bytes left out]\n` : "");
    return Buffer.concat([...this.#head, gap, ...this.#tail]).toString();
  }

  #trim(): void {
    const kept = Buffer.concat(this.#tail).subarray(Math.max(0, this.#held - this.#tailBytes));
    this.#tail = [kept];
    this.#held = kept.length;
  }
}

/** Call this only after the command has ended. It skips symlinks, which resolve on the host, and pipes, which block. */
export function readReports(scratch: string): Record<string, string> {
  if (!isPlainFolder(scratch, "out")) return {};
  const reports: [string, string][] = [];
  let room = MAX_REPORT_BYTES;
  for (const [name, entry] of walk(join(scratch, "out"))) {
    if (!entry.isFile()) continue;
    const file = join(scratch, "out", name);
    try {
      const { size } = statSync(file);
      if (size > room) continue;
      room -= size;
      reports.push([name, readFileSync(file, "utf8")]);
    } catch {
      // A report that the command made unreadable is skipped.
    }
  }
  return Object.fromEntries(reports);
}
