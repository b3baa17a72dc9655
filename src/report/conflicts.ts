import type { FileFootprint, Footprint } from "../domain/footprint.ts";
import { grouped } from "../domain/group-by.ts";
import type { Conflict } from "../domain/morning-report.ts";

type RunMark = FileFootprint & { readonly run: string };

/** Finds where the runs' diffs cannot all be applied. As in git, hunks conflict unless an unchanged line parts them. */
export function conflictsAmong(footprints: ReadonlyMap<string, Footprint>): Conflict[] {
  const marks = [...footprints].flatMap(([run, footprint]) => footprint.map((mark) => ({ ...mark, run })));
  return [...grouped(marks, ({ path }) => path)].flatMap(([path, own]) => {
    const byVersion = grouped(own, ({ before }) => before);
    const clashes = new Map([...byVersion.values()].flatMap(clashesIn).map((runs) => [String(runs), runs]));
    const certain = [...clashes.values()].map((runs) => ({ path, runs, certain: true }));
    // A diff that starts from another's result builds on it, so the two do not conflict.
    const results = new Set(own.map(({ after }) => after));
    const rivals = [...byVersion].filter(([before]) => before === "" || !results.has(before));
    const runs = rivals.flatMap(([, each]) => each.map(({ run }) => run));
    return rivals.length > 1 ? [...certain, { path, runs, certain: false }] : certain;
  });
}

/** Returns the runs in each cluster of touching hunks, unless they all make the same change there. */
function clashesIn(marks: readonly RunMark[]): string[][] {
  const spans = marks
    .flatMap(({ run, spans: own }) => own.map((span) => ({ run, span })))
    .sort((a, b) => a.span[0] - b.span[0]);
  const clusters: (typeof spans)[] = [];
  let reach = -1;
  for (const each of spans) {
    if (each.span[0] > reach) clusters.push([]);
    clusters.at(-1)?.push(each);
    reach = Math.max(reach, each.span[1]);
  }
  return clusters
    .filter((cluster) => new Set(cluster.map(({ span }) => String(span))).size > 1)
    .map((cluster) => [...new Set(cluster.map(({ run }) => run))].sort())
    .filter((runs) => runs.length > 1);
}
