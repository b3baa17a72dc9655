import { type Anchor, MemoryEvent, type MemoryKind, type MemoryStatus } from "../domain/memory.ts";
import type { Stream, StreamKind } from "../domain/stream.ts";

/** One record, as folded from the memory stream. */
export interface StoredRecord {
  readonly id: string;
  readonly kind: MemoryKind;
  readonly content: string;
  readonly owner: string;
  readonly anchor: Anchor;
  readonly status: MemoryStatus;
  readonly created: number;
  readonly run?: string;
  readonly verifier?: string;
  readonly expires?: number;
  readonly reason?: string;
}

/** Records by id, oldest first. */
export type StoredRecords = ReadonlyMap<string, StoredRecord>;
export type MemoryLedger = Stream<MemoryEvent, StoredRecords>;

export const LEDGER: StreamKind<MemoryEvent, StoredRecords> = {
  title: "The project's memory",
  version: 1,
  body: MemoryEvent,
  fold(before, events) {
    const records = new Map(before);
    for (const event of events) {
      const record = after(event, records.get(event.id));
      if (record) records.set(record.id, record);
    }
    return records;
  },
};

function after(event: MemoryEvent & { at: number }, record: StoredRecord | undefined): StoredRecord | undefined {
  switch (event.type) {
    case "proposed": {
      const { type: _, at: created, ...entry } = event;
      return { ...entry, created, status: "proposed" };
    }
    case "added": {
      const { type: _, at: created, by: verifier, ...entry } = event;
      return { ...entry, created, verifier, status: "verified" };
    }
    case "verified": {
      const { anchor, owner, expires, by: verifier } = event;
      return record && { ...record, anchor, owner, expires, verifier, status: "verified", reason: undefined };
    }
    case "deprecated":
      return record && { ...record, status: "deprecated", reason: event.reason };
  }
}
