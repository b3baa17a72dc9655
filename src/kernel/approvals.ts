import type { Event, Question } from "../domain/events.ts";
import { fingerprint } from "../domain/hash.ts";
import type { InboxMessage } from "../domain/run.ts";
import type { Journal } from "./journal.ts";

/** How long a decision may lie unused. After that, the person is asked again. */
export const DECISION_TTL_MS = 24 * 60 * 60 * 1000;

export function expiryOf({ ttlMs = DECISION_TTL_MS }: Question, now: number): number {
  return now + ttlMs;
}

/** Why this person, or this answer, cannot settle the question. */
export function bar({ deciders, choices }: Question, by: string, answer?: string): "who" | "answer" | undefined {
  if (deciders && !deciders.includes(by)) return "who";
  return choices && !choices.includes(answer ?? "") ? "answer" : undefined;
}

/** The decision, still in force, on exactly this question. */
export function decisionOn<State>(journal: Journal<State>, question: Question): Event<"decided"> | undefined {
  const [wanted, now] = [fingerprint(question), journal.deps.clock.now()];
  return journal.run.decisions.findLast((each) => each.expires > now && fingerprint(each.question) === wanted);
}

/** Parks the step until a person decides, unless they approved this kind of thing in advance. */
export function ask<State>(journal: Journal<State>, step: string, question: Question): void {
  const id = fingerprint([journal.id, journal.run.decisions.length, step, question], 8);
  journal.record({ type: "asked", step, id, question });
  const { standing } = journal.run.started;
  if (standing?.kinds.includes(question.kind)) settle(journal, { step, id, question }, standing.by);
}

/** For a decision that needs no letter, since it was given in advance or is the owner's own. */
export function settle<State>(
  journal: Journal<State>,
  { step, id, question }: Pick<Event<"asked">, "step" | "id" | "question">,
  by: string,
  answer?: string,
): void {
  const expires = expiryOf(question, journal.deps.clock.now());
  journal.record({ type: "decided", step, id, question, by, expires, answer });
}

export async function readInbox<State>(journal: Journal<State>): Promise<void> {
  const letters = await journal.deps.store.inbox(journal.id);
  for (const { id, letter } of letters) {
    if (!journal.run.ended) obey(journal, letter);
    journal.markRead(id);
  }
  if (letters.length > 0) await journal.sync();
}

function obey<State>(journal: Journal<State>, letter: InboxMessage): void {
  const cancel = (code: string, message: string): void => {
    const next = "Its work is kept: belay diff RUN, or belay revise RUN to go on from it.";
    journal.record({ type: "ended", status: "cancelled", reason: { code, message, next } });
  };
  const asked = "pending" in letter ? journal.run.pending.find(({ id }) => id === letter.pending) : undefined;
  if (letter.ask === "cancel") cancel("cancelled", `Cancelled by ${letter.by}.`);
  else if (asked?.question.isLocal && letter.ask === "reject")
    journal.record({ type: "declined", step: asked.step, id: asked.id, by: letter.by, reason: letter.reason });
  else if (asked && letter.ask === "reject")
    cancel(
      "rejected",
      `${letter.by} rejected the ${asked.question.kind.replace("_", " ")}${letter.reason ? `: ${letter.reason}` : "."}`,
    );
  else if (asked && letter.ask === "decide" && letter.expires > journal.deps.clock.now()) {
    const { step, id, question } = asked;
    const { by, expires, answer } = letter;
    if (!bar(question, by, answer)) journal.record({ type: "decided", step, id, question, by, expires, answer });
  }
}
