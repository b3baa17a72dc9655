import { constants, type FileHandle, mkdir, open } from "node:fs/promises";

const { O_RDONLY, O_WRONLY, O_CREAT, O_DIRECTORY, O_NOFOLLOW, O_NONBLOCK } = constants;
const MAX_FILE_BYTES = 8 * 2 ** 20;

/** Serving files safely needs /proc. On other systems the agent reads and writes them itself. */
export const SERVES_FILES = process.platform === "linux";

export function readText(folder: string, path: string): Promise<string> {
  return withFile(folder, path, O_RDONLY, async (file, bytes) => {
    if (bytes > MAX_FILE_BYTES) throw new Error("It is too large.");
    const { buffer, bytesRead } = await file.read(Buffer.alloc(bytes), 0, bytes, 0);
    return buffer.toString("utf8", 0, bytesRead);
  });
}

export function writeText(folder: string, path: string, text: string): Promise<void> {
  return withFile(folder, path, O_WRONLY | O_CREAT, async (file) => {
    await file.writeFile(text);
    await file.truncate(Buffer.byteLength(text));
  });
}

/**
 * The running agent can replace a folder with a symlink at any moment. So each name is opened relative to its parent's
 * descriptor, and no symlink is followed.
 */
async function withFile<T>(
  folder: string,
  path: string,
  flags: number,
  use: (file: FileHandle, bytes: number) => Promise<T>,
): Promise<T> {
  const names = path.split("/");
  if (names.includes("..")) throw new Error("It is not in the repository.");
  let at = await open(folder, O_RDONLY | O_DIRECTORY);
  try {
    for (const [index, name] of names.entries()) {
      const [parent, next, isLast] = [at, `/proc/self/fd/${at.fd}/${name}`, index === names.length - 1];
      if (!isLast && flags & O_CREAT) await mkdir(next).catch(() => {});
      at = await open(next, O_NOFOLLOW | O_NONBLOCK | (isLast ? flags : O_RDONLY | O_DIRECTORY));
      await parent.close();
    }
    const stats = await at.stat();
    if (!stats.isFile()) throw new Error("It is not a file.");
    return await use(at, stats.size);
  } finally {
    await at.close();
  }
}
