import { randomBytes } from "node:crypto";
import { BelayError } from "../domain/error.ts";
import { MemoryKind } from "../domain/memory.ts";
import { anchorAt, parseSource, type SourceLocation } from "./anchors.ts";
import { checkFreshnessOf, presentSource } from "./freshness.ts";
import type { Knowledge, Proposal, QueryScope } from "./knowledge.ts";
import type { StoredRecord, StoredRecords } from "./ledger.ts";
import { privateDataIn } from "./privacy.ts";
import type { RepositoryView } from "./repository-view.ts";
import type { MemorySources } from "./sources.ts";

const MAX_TEXT_LENGTH = 1000;
const MAX_PROPOSALS_PER_RUN = 10;

/** Who verifies a record. `expires` is a time, or null for never. */
export interface RecordVerification {
  readonly by: string;
  readonly owner?: string;
  readonly expires?: number | null;
}

/** Stores an agent's proposal, its only way to write to memory. A mistake is returned as `refused`, not thrown. */
export async function propose(
  sources: MemorySources,
  proposal: Proposal,
  at: QueryScope,
): ReturnType<Knowledge["propose"]> {
  const { owner, run } = proposal;
  const [view, id] = [await sources.view(at), newId()];
  try {
    const [kind, content] = [kindOf(proposal.kind), storableText(proposal.content, sources)];
    const earlier = (records: StoredRecords): StoredRecord | undefined =>
      [...records.values()].find((record) => record.content === content);
    const known = earlier(await sources.ledger.read());
    if (known?.run === run) return { id: known.id };
    const anchor = await anchorAt(view, parseSource(proposal.source));
    const records = await sources.ledger.add((records) => {
      if (earlier(records)?.status === "deprecated")
        throw refusal("deprecated", "A person has deprecated this very record.", "Leave it.");
      if (earlier(records)) return undefined;
      if ([...records.values()].filter((record) => record.run === run).length >= MAX_PROPOSALS_PER_RUN) {
        throw refusal("too_many", `A run may propose ${MAX_PROPOSALS_PER_RUN} records.`, "Propose no more.");
      }
      return { type: "proposed", id, kind, content, owner, run, anchor };
    });
    return { id: earlier(records)?.id ?? id };
  } catch (error) {
    if (error instanceof BelayError && error.class === "usage") return { refused: `${error.message} ${error.next}` };
    throw error;
  }
}

/** Adds a person's record as verified. Adding an existing record verifies it again. */
export async function add(
  sources: MemorySources,
  view: RepositoryView,
  entry: { readonly kind: string; readonly content: string; readonly source: SourceLocation } & RecordVerification,
): Promise<StoredRecord> {
  const [kind, content] = [kindOf(entry.kind), storableText(entry.content, sources)];
  const anchor = await anchorAt(view, entry.source);
  let id = "";
  const records = await sources.ledger.add((records) => {
    const same = [...records.values()].find((record) => record.content === content && record.kind === kind);
    id = same?.id ?? newId();
    const word = { id, anchor, ...verificationFields(entry, same, sources.clock.now()) };
    return same ? { type: "verified", ...word } : { type: "added", kind, content, ...word };
  });
  return recordByPrefix(records, id);
}

/** Verifies a record, and ties it to the current lines of its source or to a new source. */
export async function verify(
  sources: MemorySources,
  view: RepositoryView,
  prefix: string,
  verification: RecordVerification & { readonly source?: SourceLocation },
): Promise<StoredRecord> {
  const now = sources.clock.now();
  const record = recordByPrefix(await sources.ledger.read(), prefix);
  const anchor = await anchorAt(
    view,
    verification.source ?? (await presentSource(await checkFreshnessOf(record, view, now), view)),
  );
  const { id } = record;
  const records = await sources.ledger.add((records) => ({
    type: "verified",
    id,
    anchor,
    ...verificationFields(verification, records.get(id), now),
  }));
  return recordByPrefix(records, id);
}

export async function deprecate(
  sources: MemorySources,
  prefix: string,
  by: string,
  why?: string,
): Promise<StoredRecord> {
  const reason = why?.trim() ? storableText(why, sources) : undefined;
  const { id } = recordByPrefix(await sources.ledger.read(), prefix);
  const records = await sources.ledger.add((records) =>
    records.get(id)?.status === "deprecated" && !reason ? undefined : { type: "deprecated", id, by, reason },
  );
  return recordByPrefix(records, id);
}

/** The person who verifies an agent's proposal becomes its owner. */
function verificationFields(
  verification: RecordVerification,
  record: StoredRecord | undefined,
  now: number,
): { by: string; owner: string; expires?: number } {
  const { by, expires = record?.expires } = verification;
  if (typeof expires === "number" && expires <= now) {
    const message = `The record's expiry, ${new Date(expires).toISOString().slice(0, 10)}, has passed.`;
    throw refusal("expired", message, "Give --expires a later date, a span such as 90d, or never.");
  }
  return {
    by,
    owner: verification.owner?.trim() || (record?.verifier ? record.owner : by),
    expires: expires ?? undefined,
  };
}

function recordByPrefix(records: StoredRecords, given: string): StoredRecord {
  const prefix = given.trim().toLowerCase();
  const [found, ...others] = [...records.values()].filter(({ id }) => prefix !== "" && id.startsWith(prefix));
  if (!found)
    throw refusal(
      "unknown_memory",
      `No memory record has an id that starts with "${given}".`,
      "See the ids with `belay memory list`.",
    );
  if (others.length === 0) return found;
  throw refusal(
    "ambiguous_memory",
    `${others.length + 1} memory records have an id that starts with "${given}".`,
    "Give a longer prefix.",
  );
}

function kindOf(word: string): MemoryKind {
  const { data } = MemoryKind.safeParse(word.trim().toLowerCase().replace(/[- ]/g, "_"));
  if (data) return data;
  throw refusal(
    "usage",
    `"${word.slice(0, 40)}" is no kind of record.`,
    `Give one of ${MemoryKind.options.join(", ")}.`,
  );
}

function storableText(given: string, { secrets }: MemorySources): string {
  const text = given.trim().replace(/\r\n?/g, "\n");
  if (text === "") throw refusal("usage", "The text is empty.", "Say in a sentence what is to be remembered.");
  if (text.length > MAX_TEXT_LENGTH) {
    const next = "Keep the long version in a document, and name that as the source.";
    throw refusal("usage", `The text is longer than the limit of ${MAX_TEXT_LENGTH} characters.`, next);
  }
  const found = privateDataIn(text, secrets);
  if (found) throw refusal("private_data", `The text holds ${found}, so nothing was stored.`, "Say it without that.");
  return text;
}

function newId(): string {
  return randomBytes(6).toString("hex");
}

function refusal(code: string, message: string, next: string): BelayError {
  return new BelayError("usage", code, message, next);
}
