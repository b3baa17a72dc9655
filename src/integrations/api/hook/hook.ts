import { resolve } from "node:path";
import type { Readable } from "node:stream";
import { z } from "zod";
import { readAll } from "../../../adapters/files/text.ts";
import { BelayError } from "../../../domain/error.ts";
import type { Repository, Revision } from "../../../domain/ports/workspace.ts";
import type { Verdict } from "../../../domain/verdict.ts";
import { affectsVerdict } from "../../../domain/verdict.ts";
import { openProject } from "../../../project/project.ts";
import { oneLine, printable } from "../../../text/paint.ts";
import { EXTERNAL_FEEDBACK_INSTRUCTIONS, feedback } from "../../../verify/feedback.ts";
import { HOSTS } from "./hosts.ts";
import { type HookOptions, hookLimits } from "./options.ts";
import { type HookSession, type SessionFile, sessionFile } from "./session.ts";

/** An event holds the whole prompt, or the agent's last message. */
const MAX_EVENT_BYTES = 16 * 2 ** 20;
const MAX_LISTED_FINDINGS = 5;
const UNKNOWN_BASE_WARNING =
  "Belay did not see this turn begin, so it compared with the default branch, and missed any commit made on that. " +
  "`belay hook install` sets up both of its events.";

const HookEvent = z.object({
  hook_event_name: z.string(),
  session_id: z.string().min(1),
  cwd: z.string().optional(),
  stop_hook_active: z.boolean().optional(),
});

/** `reason` goes to the agent, and `systemMessage` to the person. With no `decision`, the agent may stop. */
export interface HookAnswer {
  readonly decision?: "block";
  readonly reason?: string;
  readonly systemMessage?: string;
}

interface HookTurn {
  readonly options: HookOptions;
  readonly cwd: string;
  readonly file: SessionFile;
  readonly session?: HookSession;
}

/** Answers one JSON hook event. It never throws: if it cannot check the work, it allows the stop and says so. */
export async function hook(input: Readable, options: HookOptions = {}): Promise<HookAnswer> {
  try {
    const event = eventOf(await readAll(input, "The hook's input", MAX_EVENT_BYTES));
    const file = sessionFile(event.session_id, options.env ?? process.env);
    const turn = { options, cwd: resolve(options.cwd ?? ".", event.cwd ?? "."), file, session: await file.read() };
    const positions = Object.values(HOSTS).map(({ events }) => events.indexOf(event.hook_event_name));
    if (positions.includes(1)) return await atStop(turn, event.stop_hook_active === true);
    if (!positions.includes(0))
      throw new BelayError(
        "usage",
        "usage",
        `The hook does not handle the event "${event.hook_event_name}".`,
        "See `belay hook config`.",
      );
    // A failure here must not disturb the prompt. It recurs at the stop, and is reported there.
    await atPrompt(turn).catch(() => {});
    return {};
  } catch (error) {
    const cause = error instanceof BelayError ? `${error.message}\n${error.next}` : String(error);
    return { systemMessage: `Belay could NOT check this work. ${printable(cause)}` };
  }
}

/** Records the turn's base. Unverified work keeps its old base until the user commits or checks out. */
async function atPrompt({ options, cwd, file, session }: HookTurn): Promise<void> {
  const open = async (folder: string): Promise<Repository> =>
    (await openProject({ ...options, cwd: folder })).repository;
  if (session && !session.ended?.settled) {
    const head = await open(session.root).then(
      async (repository) => (await repository.resolve("HEAD")).commit,
      () => undefined,
    );
    if (head && head === (session.ended?.head ?? head)) return file.write({ ...session, ended: undefined });
  }
  const repository = await open(cwd);
  const base = { commit: (await repository.resolve("HEAD")).commit, tree: await repository.workingTree() };
  await file.write({ root: repository.root, base, blocked: [], told: [] });
}

async function atStop({ options, cwd, file, session: known }: HookTurn, wasBlocked: boolean): Promise<HookAnswer> {
  const { maxBlocks } = hookLimits(options);
  // The agent may have changed folder since.
  const { repository } = await openProject({ ...options, cwd: known?.root ?? cwd });
  const [head, tree] = await Promise.all([repository.resolve("HEAD"), repository.workingTree()]);
  const session: HookSession = known ?? {
    root: repository.root,
    base: await guessBase(repository, head),
    blocked: [],
    told: [],
  };
  const caveats = known ? [] : [UNKNOWN_BASE_WARNING];
  const allowStop = async (settled: boolean, words: string[], told = session.told): Promise<HookAnswer> => {
    await file.write({ ...session, blocked: [], told, ended: { settled, head: head.commit } });
    const systemMessage = [...words, ...caveats].join("\n");
    return systemMessage ? { systemMessage } : {};
  };
  if (tree === session.base.tree) return allowStop(true, []);

  const verdict = await verifyInTime(session, options).catch(async (error: unknown) => {
    await allowStop(false, []);
    throw error;
  });
  if (verdict.verdict === "verified") return allowStop(true, [`Belay: verified. ${oneLine(verdict.summary, 300)}`]);

  const open = verdict.findings.filter(affectsVerdict);
  const mayBlock =
    session.blocked.length < maxBlocks &&
    // If the agent read the findings and changed nothing, the user decides.
    !session.blocked.includes(tree) &&
    open.some(({ id }) => !session.told.includes(id)) &&
    // An agent that sends a new session id with each stop would never reach `maxBlocks`.
    (known !== undefined || !wasBlocked);
  if (!mayBlock)
    return allowStop(false, unverified(verdict), [...new Set([...session.told, ...open.map(({ id }) => id)])]);
  await file.write({ ...session, blocked: [...session.blocked, tree], ended: undefined });
  return {
    decision: "block",
    reason: `Belay ran the project's checks on your work. ${feedback(verdict, EXTERNAL_FEEDBACK_INSTRUCTIONS)}`,
    ...(caveats.length > 0 && { systemMessage: UNKNOWN_BASE_WARNING }),
  };
}

/** Verifies under its own timeout, because the agent would kill a slow hook silently. */
async function verifyInTime({ root, base }: HookSession, options: HookOptions): Promise<Verdict> {
  const { env, task, kind, checks, scope, fixes } = options;
  const { timeoutSeconds } = hookLimits(options);
  const timeout = AbortSignal.timeout(timeoutSeconds * 1000);
  const signal = AbortSignal.any([timeout, ...(options.signal ? [options.signal] : [])]);
  // The import is lazy because every prompt waits for this file to load, and most stops have nothing to verify.
  const { verify } = await import("../../../control/api/verify.ts");
  return verify({ cwd: root, env, task, kind, checks, scope, fixes, base, signal }).catch((error: unknown) => {
    if (!timeout.aborted) throw error;
    const next = "Run `belay verify`, or install the hook again with a larger --timeout-seconds.";
    throw new BelayError("failed", "timeout", `The check took more than ${timeoutSeconds} s.`, next);
  });
}

function guessBase(repository: Repository, head: Revision): Promise<Revision> {
  return repository.forkPoint("HEAD").catch(() => head);
}

function unverified({ verdict, findings }: Verdict): string[] {
  const open = findings.filter(affectsVerdict);
  const lines = open.map(
    ({ path, message }) => `- ${oneLine(path && !message.includes(path) ? `${path}: ${message}` : message, 300)}`,
  );
  const rest = lines.length > MAX_LISTED_FINDINGS ? [`- and ${lines.length - MAX_LISTED_FINDINGS} more`] : [];
  return [`Belay: this work is NOT verified (${verdict}).`, ...lines.slice(0, MAX_LISTED_FINDINGS), ...rest];
}

function eventOf(bytes: Buffer): z.infer<typeof HookEvent> {
  try {
    return HookEvent.parse(JSON.parse(new TextDecoder().decode(bytes)));
  } catch {
    const message = "The hook's input is not a JSON object with `hook_event_name` and `session_id`.";
    throw new BelayError("usage", "usage", message, "An agent runs this command; `belay hook install` sets that up.");
  }
}
