import { stripVTControlCharacters } from "node:util";
import type { Edit } from "../../domain/effects/agent.ts";
import type { Output } from "../../domain/effects.ts";
import type { AgentTurn, ExternalAgent, TurnEnd } from "../../domain/ports/agent.ts";
import type { Reason } from "../../domain/reason.ts";
import { exhausted } from "../../kernel/spend.ts";
import type { Effect } from "../../kernel/workflow.ts";
import { judgeWrites } from "../../policy/authority.ts";
import { redact } from "../../policy/redact.ts";
import { WRITES } from "../../policy/roles.ts";
import { admissionsIn } from "../admissions.ts";
import type { Desk } from "../context.ts";
import { judgeEdit } from "../tools/guard.ts";
import { endingOf, submoduleRefusal } from "../tools/running.ts";
import { promptFor, questionIn } from "./prompt.ts";
import { Keeper } from "./supervisor.ts";

/** A command that prints its whole log has its summary at the end. The trace keeps the rest. */
const SUMMARY_LETTERS = 20_000;
const COMPLAINT_LETTERS = 400;
/** The agent is stopped this long before the run's time is up, so that its work can still be recorded. */
const MARGIN = { seconds: 10, share: 0.2 };
const LOWERED: Reason = {
  code: "forbidden_action",
  message: "The policy's level no longer allows commands, and another maker's agent is one.",
  next: "Raise `level` in belay.yaml, then go on with belay revise RUN",
};

/** One turn of another maker's agent. Only the snapshot of what it leaves counts; after a crash it is taken again. */
export function agentEffect(desk: Desk, agent: ExternalAgent): Effect<"agent"> {
  return {
    timed: true,
    async authorize(_input, step) {
      if (desk.authority(step).policy.level <= WRITES) return { is: "fatal", reason: LOWERED };
      const question = desk.beforeWriting(step);
      return question && { is: "held", question };
    },
    reserve: () => ({ commands: 1 }),
    async execute(_input, occasion) {
      const { step, signal } = occasion;
      const copy = desk.copy(step);
      const workspace = await copy.open();
      // A build that fails does not keep the agent out: it is there to mend it.
      const { setting } = await desk.shell.prepare(workspace, copy.tree, signal);
      const session = await desk.shell.sessionOf(workspace, step);
      const { budget, usage } = desk.means();
      const left = budget.max_wall_seconds - usage.wall_seconds;
      const timeoutMs = 1000 * (left - Math.min(MARGIN.seconds, left * MARGIN.share));
      const keeper = new Keeper(desk, occasion);
      const turn: AgentTurn = {
        prompt: await promptFor(desk.conversation(step), desk.artifacts),
        root: desk.shell.sandbox.isolates ? desk.root : workspace.folder,
        folder: workspace.folder,
        door: keeper,
        run: (command, stop) => desk.shell.sandbox.run({ ...setting, ...session, ...command, timeoutMs }, stop),
      };

      const ended = await agent.work(turn, AbortSignal.any([signal, keeper.halted]));
      signal.throwIfAborted();
      if (keeper.failure) throw keeper.failure.error;
      const { edit, inSubmodules } = await copy.changes(workspace, desk.isGenerated());
      const { trouble } = keeper;
      const late = ended.end === "timeout" ? exhausted("max_wall_seconds", budget.max_wall_seconds) : undefined;
      const isUnstarted = !ended.isStarted && !edit && !trouble;
      const stop = keeper.stop ?? late ?? (isUnstarted ? unstarted(ended, desk) : undefined);
      return {
        output: {
          ...wordsOf(ended, inSubmodules, desk),
          edit,
          allowed: edit && (await allowedPart(edit, step, desk)),
          trouble,
          stop,
        },
      };
    },
    check({ edit, allowed, stop }, step) {
      const objection = edit && judgeEdit(edit, desk.authority(step), allowed && "That part of your change");
      // Nobody is asked about a change that the run could not go on with.
      return stop && objection && objection.is !== "fatal" ? { is: "fatal", reason: stop } : objection;
    },
  };
}

/** One stray file must not cost a whole turn's work. A part that would have to wait for a person is not kept. */
async function allowedPart({ tree, touched }: Edit, step: string, desk: Desk): Promise<Edit | undefined> {
  const [copy, authority, { repository }] = [desk.copy(step), desk.authority(step), desk];
  if (judgeWrites(authority, touched)?.is !== "denied") return undefined;
  const changes = (await repository.changes(copy.tree, tree)).filter(({ path }) => !judgeWrites(authority, [path]));
  const part = await copy.editTo(
    await repository.compose(copy.tree, new Map(changes.map(({ path, after }) => [path, after ?? null]))),
  );
  return part && !judgeEdit(part, authority) ? part : undefined;
}

function wordsOf(
  ended: TurnEnd,
  inSubmodules: readonly string[],
  desk: Desk,
): Omit<Output<"agent">, "edit" | "trouble" | "stop"> {
  const said = tidy(ended.said, desk);
  const summary = said.slice(-SUMMARY_LETTERS);
  const notDone = [...admissionsIn(summary), ...(inSubmodules.length > 0 ? [submoduleRefusal(inSubmodules)] : [])];
  return {
    ending: endingFor(ended),
    log: desk.artifacts.say(tidy(ended.log, desk)),
    report: { summary, not_done: notDone, text: desk.artifacts.put(Buffer.from(summary)), evidence: [] },
    question: questionIn(said),
  };
}

function endingFor({ end, exitCode }: TurnEnd): string {
  if (end === "silent") return "It was stopped, as it gave no sign of life.";
  if (end === "halted") return "It was stopped.";
  return end === "exited" && exitCode === undefined ? "It ended its turn." : endingOf({ end, exitCode: exitCode ?? 0 });
}

function unstarted(ended: TurnEnd, desk: Desk): Reason {
  const words = tidy([...new Set([ended.log, ended.said])].join("\n"), desk).slice(-COMPLAINT_LETTERS);
  return {
    code: "agent_error",
    message: `The agent did not start. ${endingFor(ended)} ${words}`.trim(),
    next: "It sees only its own installation. Add any other folder that it needs to `mounts` in your config.yaml.",
  };
}

function tidy(text: string, { secrets }: Desk): string {
  return redact(stripVTControlCharacters(text), secrets).trim();
}
