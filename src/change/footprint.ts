import type { FileFootprint, Footprint } from "../domain/footprint.ts";
import { fingerprint } from "../domain/hash.ts";
import type { Repository, Tree } from "../domain/ports/workspace.ts";

export async function footprintOf(repository: Repository, base: Tree, candidate: Tree): Promise<Footprint> {
  const [changes, hunks] = await Promise.all([repository.changes(base, candidate), repository.hunks(base, candidate)]);
  const edited = changes.filter(({ before, after, binary }) => before && after && !binary).map(({ path }) => path);
  const contents = await repository.read(candidate, edited);
  return changes.map(({ path, before, after }): FileFootprint => {
    const lines = contents.get(path)?.toString("latin1").split("\n");
    const ids = { path, before: before?.id ?? "", after: after?.id ?? "" };
    // A file that is new, gone or binary changes as a whole.
    if (!lines) return { ...ids, spans: [[0, Number.MAX_SAFE_INTEGER, ids.after]] };
    const spans = (hunks.get(path) ?? []).map(({ beforeStart, beforeCount, afterStart, afterCount }) => {
      const from = beforeCount === 0 ? beforeStart : beforeStart - 1;
      return [
        from,
        from + beforeCount,
        fingerprint(lines.slice(afterStart - 1, afterStart - 1 + afterCount), 8),
      ] as const;
    });
    return { ...ids, spans };
  });
}
