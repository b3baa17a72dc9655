import type { Workspace } from "../../domain/ports/workspace.ts";
import { isJunit } from "./junit.ts";

const MAX_REPORT_BYTES = 128 * 2 ** 20;

/**
 * Collects the JUnit reports that `work` writes, by path. Existing reports are removed while it runs, since a new
 * report may equal an old one byte for byte.
 */
export async function freshReports<T>(
  workspace: Workspace,
  globs: readonly string[],
  work: () => Promise<T>,
): Promise<[T, Map<string, string>]> {
  if (globs.length === 0) return [await work(), new Map()];
  const stale = await reportsIn(workspace, globs);
  for (const path of stale.keys()) await workspace.remove(path);
  try {
    const result = await work();
    const fresh = await reportsIn(workspace, globs);
    return [result, new Map([...fresh].map(([path, bytes]) => [path, bytes.toString()]))];
  } finally {
    // The old reports are restored, so that a committed one does not show up in the workspace's diff.
    for (const [path, bytes] of stale) await workspace.write(path, bytes);
  }
}

async function reportsIn(workspace: Workspace, globs: readonly string[]): Promise<Map<string, Buffer>> {
  const reports = new Map<string, Buffer>();
  for (const path of await workspace.find(globs)) {
    const bytes = await workspace.read(path, MAX_REPORT_BYTES);
    if (Buffer.isBuffer(bytes) && isJunit(bytes.toString())) reports.set(path, bytes);
  }
  return reports;
}
