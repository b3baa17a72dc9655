import { randomBytes } from "node:crypto";
import { BelayError } from "../domain/error.ts";
import { MemoryKind } from "../domain/memory.ts";
import { anchorAt, parseSource, type SourceLocation } from "./anchors.ts";
import { judgeOne, presentSource } from "./freshness.ts";
import type { Knowledge, Proposal, Viewpoint } from "./knowledge.ts";
import type { StoredRecord, StoredRecords } from "./ledger.ts";
import { privateDataIn } from "./privacy.ts";
import type { MemorySources } from "./project.ts";
import type { RepositoryView } from "./view.ts";

const MAX_TEXT_LENGTH = 1000;
const MAX_PROPOSALS_PER_RUN = 10;

/** A person's word for a record. `expires` is a time, or null for never. */
export interface Vouching {
  readonly by: string;
  readonly owner?: string;
  readonly expires?: number | null;
}

/** An agent's only way into memory. What it gets wrong comes back as a value. */
export async function propose(
  project: MemorySources,
  proposal: Proposal,
  at: Viewpoint,
): ReturnType<Knowledge["propose"]> {
  const { owner, run } = proposal;
  const [view, id] = [await project.view(at), newId()];
  try {
    const [kind, content] = [kindOf(proposal.kind), keepable(proposal.content, project)];
    const earlier = (memos: StoredRecords): StoredRecord | undefined =>
      [...memos.values()].find((memo) => memo.content === content);
    const known = earlier(await project.ledger.read());
    if (known?.run === run) return { id: known.id };
    const anchor = await anchorAt(view, parseSource(proposal.source));
    const memos = await project.ledger.add((memos) => {
      if (earlier(memos)?.status === "deprecated")
        throw refusal("deprecated", "A person has deprecated this very record.", "Leave it.");
      if (earlier(memos)) return undefined;
      if ([...memos.values()].filter((memo) => memo.run === run).length >= MAX_PROPOSALS_PER_RUN) {
        throw refusal("too_many", `A run may propose ${MAX_PROPOSALS_PER_RUN} records.`, "Propose no more.");
      }
      return { type: "proposed", id, kind, content, owner, run, anchor };
    });
    return { id: earlier(memos)?.id ?? id };
  } catch (error) {
    if (error instanceof BelayError && error.class === "usage") return { refused: `${error.message} ${error.next}` };
    throw error;
  }
}

/** A person's record is verified at once. To add one that is there already verifies it again. */
export async function add(
  project: MemorySources,
  view: RepositoryView,
  entry: { readonly kind: string; readonly content: string; readonly source: SourceLocation } & Vouching,
): Promise<StoredRecord> {
  const [kind, content] = [kindOf(entry.kind), keepable(entry.content, project)];
  const anchor = await anchorAt(view, entry.source);
  let id = "";
  const memos = await project.ledger.add((memos) => {
    const same = [...memos.values()].find((memo) => memo.content === content && memo.kind === kind);
    id = same?.id ?? newId();
    const word = { id, anchor, ...vouch(entry, same, project.clock.now()) };
    return same ? { type: "verified", ...word } : { type: "added", kind, content, ...word };
  });
  return named(memos, id);
}

/** Ties the record to its source as that now stands, or to a new one. */
export async function verify(
  project: MemorySources,
  view: RepositoryView,
  prefix: string,
  vouching: Vouching & { readonly source?: SourceLocation },
): Promise<StoredRecord> {
  const now = project.clock.now();
  const memo = named(await project.ledger.read(), prefix);
  const anchor = await anchorAt(view, vouching.source ?? (await presentSource(await judgeOne(memo, view, now), view)));
  const { id } = memo;
  const memos = await project.ledger.add((memos) => ({
    type: "verified",
    id,
    anchor,
    ...vouch(vouching, memos.get(id), now),
  }));
  return named(memos, id);
}

export async function deprecate(
  project: MemorySources,
  prefix: string,
  by: string,
  why?: string,
): Promise<StoredRecord> {
  const reason = why?.trim() ? keepable(why, project) : undefined;
  const { id } = named(await project.ledger.read(), prefix);
  const memos = await project.ledger.add((memos) =>
    memos.get(id)?.status === "deprecated" && !reason ? undefined : { type: "deprecated", id, by, reason },
  );
  return named(memos, id);
}

/** Whoever verifies an agent's proposal answers for it from then on. */
function vouch(
  vouching: Vouching,
  memo: StoredRecord | undefined,
  now: number,
): { by: string; owner: string; expires?: number } {
  const { by, expires = memo?.expires } = vouching;
  if (typeof expires === "number" && expires <= now) {
    const message = `The record's expiry, ${new Date(expires).toISOString().slice(0, 10)}, has passed.`;
    throw refusal("expired", message, "Give --expires a later date, a span such as 90d, or never.");
  }
  return { by, owner: vouching.owner?.trim() || (memo?.verifier ? memo.owner : by), expires: expires ?? undefined };
}

function named(memos: StoredRecords, given: string): StoredRecord {
  const prefix = given.trim().toLowerCase();
  const [found, ...others] = [...memos.values()].filter(({ id }) => prefix !== "" && id.startsWith(prefix));
  if (!found) throw refusal("unknown_memory", `There is no record "${given}".`, "`belay memory list` lists them.");
  if (others.length === 0) return found;
  throw refusal("ambiguous_memory", `${others.length + 1} records start with "${given}".`, "Give more of the id.");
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

function keepable(given: string, { secrets }: MemorySources): string {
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
