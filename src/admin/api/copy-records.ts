import { isDeepStrictEqual } from "node:util";
import { BelayError } from "../../domain/error.ts";
import { digest } from "../../domain/hash.ts";
import { followChain } from "../../domain/hash-chain.ts";
import type { Batch, CopyableStore, Store, StoredChain } from "../../domain/ports/store.ts";
import type { Storage } from "../../project/storage.ts";

const BATCH_BYTES = 8 * 2 ** 20;

export type CopyOutcome = "copied" | "present" | { readonly why: string };

export async function copyRun(source: Storage, target: Storage, run: string): Promise<CopyOutcome> {
  const locks = [await source.ownership.acquire(run), await target.ownership.acquire(run)];
  try {
    if (locks.includes(undefined)) return { why: "a process is working on it" };
    const [[summary], links] = [await source.store.summaries(run), await source.store.chain(run)];
    if (!summary) return { why: "it is missing" };
    const outcome = await copyChain(run, links, {
      read: () => target.store.chain(run),
      write: (batch) => target.store.append(run, { ...batch, summary, artifacts: new Map(), read: [], flush: true }),
    });
    // A target that is ahead of the source has already handled these inbox messages.
    if (typeof outcome === "string" && (await target.store.chain(run)).head === links.head) {
      const waiting = await target.store.inbox(run);
      for (const { letter } of await source.store.inbox(run))
        if (!waiting.some((each) => isDeepStrictEqual(each.letter, letter))) await target.store.post(run, letter);
    }
    return outcome;
  } finally {
    for (const release of locks) release?.();
  }
}

export async function copyStream(source: Store, target: Store, name: string): Promise<CopyOutcome> {
  return copyChain(name, await source.stream(name, 0), {
    read: () => target.stream(name, 0),
    write: (batch) => target.extend(name, batch),
  });
}

interface ChainTarget {
  read(): Promise<StoredChain>;
  write(batch: Pick<Batch, "seq" | "events" | "head">): Promise<"written" | "fenced">;
}

async function copyChain(name: string, links: StoredChain, target: ChainTarget): Promise<CopyOutcome> {
  const had = await target.read();
  const fault = faultIn(name, links) ?? (had.head === "" ? undefined : faultIn(name, had, "in the target "));
  if (fault) return { why: fault };
  if (startsWith(had, links)) return "present";
  if (!startsWith(links, had)) return { why: "its history differs between the two stores" };
  const batch = { seq: had.events.length + 1, events: links.events.slice(had.events.length), head: links.head };
  if ((await target.write(batch)) === "fenced") return { why: "it was written to during the copy" };
  const has = await target.read();
  if (startsWith(has, links) && !faultIn(name, has)) return "copied";
  throw readBackError(name);
}

function startsWith(whole: StoredChain, start: StoredChain): boolean {
  return start.events.every((event, index) => event === whole.events[index]);
}

function faultIn(name: string, links: StoredChain, where = ""): string | undefined {
  try {
    const parse = (bytes: string): { prev: string } => JSON.parse(bytes);
    for (const _ of followChain(links, { seq: 0, head: digest(name) }, parse, (fault) => new Error(fault)));
    return undefined;
  } catch (error) {
    return `${where}it is damaged: ${(error as Error).message}`;
  }
}

export async function copyArtifacts(
  source: CopyableStore,
  target: CopyableStore,
  signal?: AbortSignal,
): Promise<{ copied: number; present: number; damaged: string[] }> {
  const [all, held] = [await source.refs(), new Set(await target.refs())];
  const missing = all.filter((ref) => !held.has(ref));
  const damaged: string[] = [];
  const batch = new Map<string, Buffer>();
  let bytes = 0;
  for (const ref of missing) {
    signal?.throwIfAborted();
    const content = await source.artifact(ref).catch(unlessDamaged);
    if (content && digest(content) === ref) batch.set(ref, content);
    else damaged.push(ref);
    bytes += content?.length ?? 0;
    if (bytes < BATCH_BYTES && ref !== missing.at(-1)) continue;
    await target.keep(batch);
    for (const [kept, sent] of batch) if (!(await target.artifact(kept))?.equals(sent)) throw readBackError(kept);
    batch.clear();
    bytes = 0;
  }
  return { copied: missing.length - damaged.length, present: all.length - missing.length, damaged };
}

function unlessDamaged(error: unknown): undefined {
  if (error instanceof BelayError && error.code === "journal_damaged") return undefined;
  throw error;
}

function readBackError(name: string): BelayError {
  const message = `${name} reads back from the target differently than it was written.`;
  return new BelayError("failed", "journal_damaged", message, "Do not use the target. The source is unchanged.");
}
