import type { MemoryRecord } from "../domain/memory.ts";
import { oneLine, type Paint, printable } from "../text/paint.ts";

export function recordsText(records: readonly MemoryRecord[], paint: Paint): string {
  return records.map((record) => recordText(record, paint)).join("\n\n");
}

/** The content is shown in full, since a person verifies exactly these words. */
export function recordText(record: MemoryRecord, paint: Paint): string {
  const { memory_id: id, status, stale_reason, expires_at, proposed_in, deprecation_reason } = record;
  const isLive = status !== "deprecated";
  const isStale = isLive && record.stale;
  const style = isStale ? "red" : ({ verified: "green", proposed: "yellow", deprecated: "dim" } as const)[status];
  const provenance = [
    `${record.source_ref} at ${record.repo_revision.slice(0, 8)}`,
    `owner ${record.owner}`,
    record.validated_by && `verified by ${record.validated_by}`,
    proposed_in && `proposed in run ${proposed_in.slice(0, 8)}`,
    expires_at && `until ${expires_at.slice(0, 10)}`,
  ];
  const details = [
    printable(record.content),
    paint("dim", oneLine(provenance.filter(Boolean).join(", "), 500)),
    isStale && `Stale: ${oneLine(stale_reason ?? "", 500)}.`,
    deprecation_reason && `Deprecated: ${printable(deprecation_reason)}`,
    (isStale || status === "proposed") &&
      `${paint("bold", "Next:")} read the source, then belay memory verify ${id}, or belay memory deprecate ${id}`,
  ];
  const heading = `${id}  ${paint(style, isStale ? "stale" : status)}  ${record.kind}`;
  return [heading, ...details.filter(Boolean)].join("\n").replaceAll("\n", "\n  ");
}
