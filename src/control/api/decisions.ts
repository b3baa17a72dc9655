import { readSettings } from "../../adapters/files/settings.ts";
import { secretsOf } from "../../adapters/model/endpoint.ts";
import { BelayError } from "../../domain/error.ts";
import type { Question } from "../../domain/events.ts";
import type { Letter, Run, Summary } from "../../domain/run.ts";
import { bar, expiryOf, readInbox } from "../../kernel/approvals.ts";
import { claim } from "../../kernel/driver.ts";
import { Journal } from "../../kernel/journal.ts";
import { redact } from "../../policy/redact.ts";
import { nextStep } from "../../runs/output/run.ts";
import { type Place, person } from "../../project/project.ts";
import type { DriveOptions } from "../../runs/api/drive.ts";
import { driver, goOn, type Owner, own, postponer } from "../../runs/api/ownership.ts";
import { current, type Records, recordsOf, withRun } from "../../runs/api/run-store.ts";

export interface DecideOptions extends DriveOptions {
  /** The id of the decision that was shown. If the run now waits for another, the call is refused. */
  pending?: string;
  /** Record the decision, and leave the run in the queue for `work`. */
  later?: boolean;
}

const MAX_ANSWER_CHARS = 20_000;
const POLL_MS = 50;
const PATIENCE_MS = 30_000;

/** Says yes to what the run waits for, and goes on with it. `reason` stays on record. */
export function approve(id: string, options: DecideOptions & { reason?: string } = {}): Promise<Run> {
  return decide(id, "approval", options.reason, options);
}

/** Answers the run's question, and goes on with it. */
export function answer(id: string, text: string, options: DecideOptions = {}): Promise<Run> {
  return decide(id, "input", text, options);
}

/**
 * Says no to what the run waits for. A write is undone, and the agent goes on, told the `reason`. Of a job, it ends
 * that item. Any other no ends the run.
 */
export function reject(id: string, options: DecideOptions & { reason?: string } = {}): Promise<Run> {
  return steer(id, options, async (records, found) => {
    checkFresh(found, options);
    const by = person(options);
    if (!found.pending) return stop(records, found, { ask: "cancel", by }, options);
    const reason = await recordable(options.reason, options);
    const letter = { ask: "reject", by, pending: found.pending.id, reason } as const;
    const seen = await Journal.open(records, found.run);
    if (!seen.run.pending[0]?.question.isLocal) return stop(records, found, letter, options);
    return deliver(records, found.run, letter, options.later ? postponer : await heirOf(seen, options), options);
  });
}

/** Ends a run, in whichever process it lives, and stops the command in flight. */
export function cancel(id: string, options: DriveOptions = {}): Promise<Run> {
  return steer(id, options, (records, found) => stop(records, found, { ask: "cancel", by: person(options) }, options));
}

/** Goes on with an interrupted run from its journal. */
export function resume(id: string, options: DriveOptions = {}): Promise<Run> {
  return steer(id, options, async (records, found) => {
    const owner: Owner = (journal) => goOn(journal, options);
    if (!hasEnded(found) && !(await own(records, found.run, owner))) {
      throw new BelayError(
        "failed",
        "live",
        "The run is alive in another process.",
        "Follow it with belay status RUN, or end it with belay cancel RUN.",
      );
    }
    return current(records, found.run);
  });
}

function decide(
  id: string,
  needs: "approval" | "input",
  words: string | undefined,
  options: DecideOptions,
): Promise<Run> {
  return steer(id, options, async (records, found) => {
    const text = await recordable(words, options);
    if (needs === "input" && !text) throw new BelayError("usage", "usage", "The answer is empty.", "Give some text.");
    checkFresh(found, options);
    const seen = await Journal.open(records, found.run);
    const [asked] = seen.run.pending;
    if (!asked || asked.id !== found.pending?.id) {
      throw new BelayError(
        "failed",
        "nothing_pending",
        "The run waits for no decision.",
        "See where it stands with belay status RUN.",
      );
    }
    const { question } = asked;
    const by = person(options);
    const choice = question.choices?.find((each) => each.toLowerCase() === text?.toLowerCase().replace(/\s+/g, " "));
    checkFitting(found, question, needs, by, choice);
    const owner = await heirOf(seen, options);
    const answer = choice ?? text;
    const expires = expiryOf(question, records.clock.now());
    return deliver(records, found.run, { ask: "decide", by, pending: asked.id, expires, answer }, owner, options);
  });
}

/** A person's words as the journal may keep them. */
async function recordable(words: string | undefined, { env = process.env }: Place): Promise<string | undefined> {
  const text = words?.trim();
  if (!text) return undefined;
  if (text.length <= MAX_ANSWER_CHARS) return redact(text, secretsOf(await readSettings(env), env));
  throw new BelayError(
    "usage",
    "usage",
    `The text has ${text.length} characters.`,
    `Give at most ${MAX_ANSWER_CHARS}.`,
  );
}

/** What goes on with the run after a decision. In a fleet, a machine that cannot do so leaves that to the workers. */
async function heirOf(seen: Journal<unknown>, options: DecideOptions): Promise<Owner> {
  const { store, temporal } = await readSettings(options.env ?? process.env);
  try {
    const driving = await driver(seen, options);
    return options.later ? postponer : driving;
  } catch (error) {
    if (error instanceof BelayError && seen.compatible && store && (temporal || options.later)) return postponer;
    throw error;
  }
}

function checkFitting(found: Summary, question: Question, needs: Question["needs"], by: string, choice?: string): void {
  const refusal = (code: string, message: string): BelayError =>
    new BelayError("failed", code, message, nextStep(found));
  if (question.kind === "execute")
    throw refusal("wrong_decision", "The release is approved, and waits to be executed.");
  if (question.needs !== needs)
    throw refusal("wrong_decision", `The run waits for ${needs === "input" ? "an approval" : "an answer"}.`);
  const barred = bar(question, by, choice);
  if (barred === "answer") throw refusal("wrong_decision", "That is none of the answers that this question takes.");
  if (barred) {
    const message = `Only ${question.deciders?.join(", ")} may decide this, and you are ${by}.`;
    throw new BelayError("failed", "not_an_approver", message, "Ask one of them to run belay approve RUN");
  }
}

/** As `withRun`, with the records of the run's own workflow. */
function steer(
  id: string,
  place: Place,
  work: (records: Records<unknown>, found: Summary) => Promise<Run>,
): Promise<Run> {
  return withRun(id, place, async (records, found) => work(recordsOf(records, found), found));
}

async function stop(records: Records<unknown>, found: Summary, letter: Letter, options: DriveOptions): Promise<Run> {
  if (hasEnded(found)) return current(records, found.run);
  const owner: Owner = (journal) => claim(journal).then(() => readInbox(journal));
  return deliver(records, found.run, letter, owner, options);
}

/** Only a run's owner appends. So post the letter, then either see it read or become the owner. */
async function deliver(
  records: Records<unknown>,
  id: string,
  letter: Letter,
  owner: Owner,
  options: DriveOptions,
): Promise<Run> {
  const { store, clock } = records;
  const [posted, deadline] = [await store.post(id, letter), clock.now() + PATIENCE_MS];
  while (!(await own(records, id, owner)) && (await store.inbox(id)).some((each) => each.id === posted)) {
    if (clock.now() > deadline) {
      throw new BelayError(
        "failed",
        "no_answer",
        "The run's process does not respond.",
        "Your request is stored. It takes effect when that process wakes, or at belay resume RUN.",
      );
    }
    await clock.sleep(POLL_MS, options.signal ?? new AbortController().signal);
  }
  return current(records, id);
}

function checkFresh({ pending }: Summary, options: DecideOptions): void {
  if (options.pending === undefined || options.pending === pending?.id) return;
  const message = `The run no longer waits for the decision ${options.pending}.`;
  throw new BelayError("failed", "stale_decision", message, "See what it waits for now with belay status RUN.");
}

function hasEnded({ ended_at: at }: Summary): boolean {
  return at !== null;
}
