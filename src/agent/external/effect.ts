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
import type { AgentContext } from "../context.ts";
import { judgeEdit } from "../tools/guard.ts";
import { endingOf, submoduleRefusal } from "../tools/running.ts";
import { promptFor, questionIn } from "./prompt.ts";
import { AgentSupervisor } from "./supervisor.ts";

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
export function agentEffect(context: AgentContext, agent: ExternalAgent): Effect<"agent"> {
  return {
    timed: true,
    async authorize(_input, step) {
      if (context.authority(step).policy.level <= WRITES) return { is: "fatal", reason: LOWERED };
      const question = context.beforeWriting(step);
      return question && { is: "held", question };
    },
    reserve: () => ({ commands: 1 }),
    async execute(_input, occasion) {
      const { step, signal } = occasion;
      const copy = context.copy(step);
      const workspace = await copy.open();
      // A build that fails does not keep the agent out: it is there to mend it.
      const { setting } = await context.shell.prepare(workspace, copy.tree, signal);
      const session = await context.shell.sessionOf(workspace, step);
      const { budget, usage } = context.means();
      const left = budget.max_wall_seconds - usage.wall_seconds;
      const timeoutMs = 1000 * (left - Math.min(MARGIN.seconds, left * MARGIN.share));
      const keeper = new AgentSupervisor(context, occasion);
      const turn: AgentTurn = {
        prompt: await promptFor(context.conversation(step), context.artifacts),
        root: context.shell.sandbox.isolates ? context.root : workspace.folder,
        folder: workspace.folder,
        door: keeper,
        run: (command, stop) => context.shell.sandbox.run({ ...setting, ...session, ...command, timeoutMs }, stop),
      };

      const ended = await agent.work(turn, AbortSignal.any([signal, keeper.halted]));
      signal.throwIfAborted();
      if (keeper.failure) throw keeper.failure.error;
      const { edit, inSubmodules } = await copy.changes(workspace, context.isGenerated());
      const { trouble } = keeper;
      const late = ended.end === "timeout" ? exhausted("max_wall_seconds", budget.max_wall_seconds) : undefined;
      const isUnstarted = !ended.isStarted && !edit && !trouble;
      const stop = keeper.stop ?? late ?? (isUnstarted ? unstarted(ended, context) : undefined);
      return {
        output: {
          ...wordsOf(ended, inSubmodules, context),
          edit,
          allowed: edit && (await allowedPart(edit, step, context)),
          trouble,
          stop,
        },
      };
    },
    check({ edit, allowed, stop }, step) {
      const objection = edit && judgeEdit(edit, context.authority(step), allowed && "That part of your change");
      // Nobody is asked about a change that the run could not go on with.
      return stop && objection && objection.is !== "fatal" ? { is: "fatal", reason: stop } : objection;
    },
  };
}

/** One stray file must not cost a whole turn's work. A part that would have to wait for a person is not kept. */
async function allowedPart({ tree, touched }: Edit, step: string, context: AgentContext): Promise<Edit | undefined> {
  const [copy, authority, { repository }] = [context.copy(step), context.authority(step), context];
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
  context: AgentContext,
): Omit<Output<"agent">, "edit" | "trouble" | "stop"> {
  const said = tidy(ended.said, context);
  const summary = said.slice(-SUMMARY_LETTERS);
  const notDone = [...admissionsIn(summary), ...(inSubmodules.length > 0 ? [submoduleRefusal(inSubmodules)] : [])];
  return {
    ending: endingFor(ended),
    log: context.artifacts.say(tidy(ended.log, context)),
    report: { summary, not_done: notDone, text: context.artifacts.put(Buffer.from(summary)), evidence: [] },
    question: questionIn(said),
  };
}

function endingFor({ end, exitCode }: TurnEnd): string {
  if (end === "silent") return "It was stopped, as it gave no sign of life.";
  if (end === "halted") return "It was stopped.";
  return end === "exited" && exitCode === undefined ? "It ended its turn." : endingOf({ end, exitCode: exitCode ?? 0 });
}

function unstarted(ended: TurnEnd, context: AgentContext): Reason {
  const words = tidy([...new Set([ended.log, ended.said])].join("\n"), context).slice(-COMPLAINT_LETTERS);
  return {
    code: "agent_error",
    message: `The agent did not start. ${endingFor(ended)} ${words}`.trim(),
    next: "It sees only its own installation. Add any other folder that it needs to `mounts` in your config.yaml.",
  };
}

function tidy(text: string, { secrets }: AgentContext): string {
  return redact(stripVTControlCharacters(text), secrets).trim();
}
