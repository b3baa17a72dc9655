import { lstat, mkdir, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";

/**
 * Editors read the policy's schema from here. The path is committed in belay.yaml, so it must be the same on every
 * machine, and Belay has no web address. The folder ignores itself, so it appears in no diff.
 */
export const SCHEMA_FILE = ".belay-schema/policy.json";

/** Returns the file's path. It follows no symlink in the repository. */
export async function writeEditorSchema(root: string, schema: object): Promise<string> {
  const file = join(root, SCHEMA_FILE);
  const folder = dirname(file);
  if ((await lstat(folder).catch(() => undefined))?.isSymbolicLink()) await rm(folder);
  await mkdir(folder, { recursive: true });
  const contents = { [join(folder, ".gitignore")]: "*\n", [file]: `${JSON.stringify(schema, null, 2)}\n` };
  for (const [path, text] of Object.entries(contents)) {
    await rm(path, { force: true });
    await writeFile(path, text, { flag: "wx" });
  }
  return file;
}
