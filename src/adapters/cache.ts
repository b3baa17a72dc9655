import { randomUUID } from "node:crypto";
import { mkdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { fingerprint } from "../domain/hash.ts";
import type { Cache } from "../domain/ports/cache.ts";

/** Stores one JSON file for each key. A failed read or write only causes a cache miss. */
export function fileCache(folder: string): Cache {
  const fileOf = (key: string): string => join(folder, `${fingerprint(key)}.json`);
  return {
    async get(key) {
      try {
        return JSON.parse(await readFile(fileOf(key), "utf8"));
      } catch {
        return undefined;
      }
    },
    async put(key, value) {
      const draft = join(folder, `${randomUUID()}.draft`);
      try {
        await mkdir(folder, { recursive: true, mode: 0o700 });
        await writeFile(draft, JSON.stringify(value));
        await rename(draft, fileOf(key));
      } catch {
        await rm(draft, { force: true }).catch(() => undefined);
      }
    },
  };
}
