import { isUtf8 } from "node:buffer";
import { createReadStream } from "node:fs";
import type { Readable } from "node:stream";
import { BelayError } from "../../domain/error.ts";

/** This limit applies to tasks, policies, plans and the settings. */
export const MAX_FILE_BYTES = 256 * 1024;

const WHY_UNREADABLE: Readonly<Record<string, string>> = {
  ENOENT: "does not exist",
  ENOTDIR: "does not exist",
  EISDIR: "is a folder, not a file",
  EACCES: "may not be read by this user",
};

/** Reads a file, which may be a pipe. Errors call it `name`. */
export async function readBytes(path: string, name: string, maxBytes = MAX_FILE_BYTES): Promise<Buffer> {
  try {
    return await readAll(createReadStream(path), name, maxBytes);
  } catch (error) {
    const why = WHY_UNREADABLE[(error as NodeJS.ErrnoException).code ?? ""];
    if (!why) throw error;
    throw new BelayError("usage", "unreadable_file", `${name} ${why}.`, `Check the path; Belay looked at ${path}.`);
  }
}

/** Stops reading at the limit, so an endless stream is refused as quickly as a long one. */
export async function readAll(stream: Readable, name: string, maxBytes = MAX_FILE_BYTES): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of stream) {
    bytes += chunk.length;
    refuseLarge(bytes, name, maxBytes);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** Decodes UTF-8, drops a byte-order mark, and normalises line endings. */
export function toText(content: string | Uint8Array, name: string, maxBytes = MAX_FILE_BYTES): string {
  const bytes = Buffer.from(content);
  refuseLarge(bytes.length, name, maxBytes);
  if (!isUtf8(bytes) || bytes.includes(0))
    throw new BelayError("usage", "not_utf8", `${name} is not UTF-8 text.`, "Save it with the encoding UTF-8.");
  return new TextDecoder().decode(bytes).replace(/\r\n?/g, "\n");
}

function refuseLarge(bytes: number, name: string, maxBytes: number): void {
  if (bytes <= maxBytes) return;
  const limit = maxBytes < 2 ** 20 ? `${maxBytes / 2 ** 10} KiB` : `${maxBytes / 2 ** 20} MiB`;
  const next = "Check that it is the file you meant, or shorten it.";
  throw new BelayError("usage", "file_too_large", `${name} is larger than the limit of ${limit}.`, next);
}
