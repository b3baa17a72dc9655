import { isUtf8 } from "node:buffer";
import { createHash } from "node:crypto";
import { createReadStream, type Stats } from "node:fs";
import {
  appendFile,
  cp,
  lstat,
  mkdir,
  open,
  readdir,
  readFile,
  rename,
  stat,
  unlink,
  writeFile,
} from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { digest } from "../../domain/hash.ts";
import type { Files } from "../../domain/ports/host.ts";
import { MAX_FILE_BYTES, toText } from "../files/text.ts";

export const hostFiles: Files = {
  async list(folder) {
    const entries = await readdir(folder, { withFileTypes: true });
    return entries.flatMap((entry) => (entry.isFile() && !entry.name.startsWith(".") ? entry.name : [])).sort();
  },

  async look(path, { follow } = { follow: false }) {
    const stats = await statsOf(path, follow ? stat : lstat);
    if (!stats?.isFile()) return undefined;
    if (stats.size > MAX_FILE_BYTES) {
      const hash = createHash("sha256");
      for await (const chunk of createReadStream(path)) hash.update(chunk);
      return { hash: hash.digest("base64url"), bytes: stats.size };
    }
    const content = await readFile(path);
    const isText = isUtf8(content) && !content.includes(0);
    return { hash: digest(content), bytes: content.length, text: isText ? toText(content, path) : undefined };
  },

  write: (path, text) => publish(path, (part) => writeFile(part, text)),

  async move(from, to) {
    if (await statsOf(to, lstat)) return false;
    await mkdir(dirname(to), { recursive: true });
    await rename(from, to).catch(async (error: NodeJS.ErrnoException) => {
      if (error.code !== "EXDEV") throw error;
      await publish(to, (part) => cp(from, part, { preserveTimestamps: true }));
      await unlink(from);
    });
    await flush(dirname(to));
    return true;
  },

  remove: unlink,

  async append(path, line) {
    await mkdir(dirname(path), { recursive: true });
    await appendFile(path, `${line}\n`, { flush: true });
  },

  mentions: async (path, words) => Boolean(await statsOf(path, stat)) && (await readFile(path)).includes(words),
};

/** Writes the file under a hidden name, which a retry reuses, and renames it into place once it is complete. */
async function publish(path: string, make: (part: string) => Promise<void>): Promise<void> {
  const part = join(dirname(path), `.belay-${digest(basename(path))}`);
  await mkdir(dirname(path), { recursive: true });
  await make(part);
  await flush(part);
  await rename(part, path);
  await flush(dirname(path));
}

async function flush(path: string): Promise<void> {
  const handle = await open(path);
  await handle.sync().finally(() => handle.close());
}

function statsOf(path: string, how: (path: string) => Promise<Stats>): Promise<Stats | undefined> {
  return how(path).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== "ENOENT") throw error;
    return undefined;
  });
}
