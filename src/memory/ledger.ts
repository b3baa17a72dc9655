import { type Anchor, MemoryEvent, type MemoryKind, type MemoryStatus } from "../domain/memory.ts";
import type { Stream, StreamKind } from "../domain/stream.ts";

/** What the events say of one record. */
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

/** By id, the oldest first. */
export type StoredRecords = ReadonlyMap<string, StoredRecord>;
export type MemoryLedger = Stream<MemoryEvent, StoredRecords>;

export const LEDGER: StreamKind<MemoryEvent, StoredRecords> = {
  title: "The project's memory",
  version: 1,
  body: MemoryEvent,
  fold(before, events) {
    const memos = new Map(before);
    for (const event of events) {
      const memo = after(event, memos.get(event.id));
      if (memo) memos.set(memo.id, memo);
    }
    return memos;
  },
};

function after(event: MemoryEvent & { at: number }, memo: StoredRecord | undefined): StoredRecord | undefined {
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
      return memo && { ...memo, anchor, owner, expires, verifier, status: "verified", reason: undefined };
    }
    case "deprecated":
      return memo && { ...memo, status: "deprecated", reason: event.reason };
  }
}
