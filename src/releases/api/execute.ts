import { BelayError } from "../../domain/error.ts";
import type { Run, Summary } from "../../domain/run.ts";
import { settle } from "../../kernel/approvals.ts";
import { executeEffect, recover } from "../../kernel/execute-effect.ts";
import { incompatible } from "../../kernel/journal.ts";
import { openProject, person } from "../../project/project.ts";
import type { DriveOptions } from "../../runs/api/drive.ts";
import { withOwnership } from "../../runs/api/ownership.ts";
import { current, withRun } from "../../runs/api/run-store.ts";
import { keyOf } from "../proposal.ts";
import { RELEASE } from "../state.ts";
import { operations } from "../target.ts";
import { type Operation, releaseDriver } from "./driver.ts";
import { releaseKind } from "./run-kind.ts";

export interface ExecuteOptions extends DriveOptions {
  /** Refuse unless this is the target that was approved. */
  target?: string;
  /** Refuse unless this git revision is the approved commit. */
  commit?: string;
}

/** Makes the one attempt that an approval permits. After that attempt, it only asks the target. */
export function executeRelease(id: string, options: ExecuteOptions = {}): Promise<Run> {
  const { signal = new AbortController().signal } = options;
  const by = person(options);
  const deploy: Operation = async (destination) => {
    const { journal } = destination;
    const [asked] = journal.run.pending;
    if (asked?.question.kind !== "execute") return;
    settle(journal, asked, by);
    const [effects, key] = [operations(destination), keyOf(journal.state)];
    await executeEffect(
      journal,
      effects,
      RELEASE,
      { effect: "deploy", input: { target: journal.state.grant.target.name, key, by } },
      signal,
    );
    // Before the inbox is read, so that a run which was cancelled meanwhile still knows what became of it.
    if (journal.state.isSpent)
      await executeEffect(journal, effects, RELEASE, { effect: "confirm", input: { key } }, signal);
  };
  return operate(id, options, (found) => (found.ended_at ? undefined : deploy));
}

/** Runs the target's `rollback`, if `status` says that the deployment stands. It is rolled back once `status` says so. */
export function rollBackRelease(id: string, options: ExecuteOptions = {}): Promise<Run> {
  const { signal = new AbortController().signal } = options;
  const by = person(options);
  const rollBack: Operation = async (destination) => {
    const { journal, target } = destination;
    const [effects, key, { name }] = [operations(destination), keyOf(journal.state), journal.state.grant.target];
    if (!target.rollback)
      throw refusal("no_rollback", `${name} has no rollback command.`, "Add `rollback` to its settings.");
    if (target.approvers && !target.approvers.includes(by))
      throw refusal(
        "not_an_approver",
        `Only ${target.approvers.join(", ")} may roll ${name} back.`,
        "Ask one of them.",
      );
    const confirm = async (): Promise<string | undefined> => {
      await executeEffect(journal, effects, RELEASE, { effect: "confirm", input: { key } }, signal);
      return journal.state.presence;
    };
    await recover(journal, effects);
    let presence = await confirm();
    if (presence === "present") {
      await executeEffect(journal, effects, RELEASE, { effect: "roll_back", input: { target: name, key, by } }, signal);
      presence = await confirm();
    }
    if (presence === "absent" && journal.state.isRollingBack) return;
    if (presence === "absent")
      throw refusal("not_deployed", `${name} does not have this deployment, so nothing was run.`, "See belay status.");
    const message = `${name} ${presence === "present" ? "still has the deployment" : "cannot say whether it has the deployment"}.`;
    throw refusal("unknown_outcome", `${message} It does not count as rolled back.`, "See belay trace RUN --full");
  };
  return operate(id, options, ({ ended_at: ended, release: own }) => {
    if (ended && ["attempted", "deployed", "rolled_back"].includes(own?.stage ?? "")) return rollBack;
    throw refusal(
      "not_deployed",
      "Only a release that was executed, and has ended, can be rolled back.",
      "See belay status RUN.",
    );
  });
}

function operate(id: string, options: ExecuteOptions, choose: (found: Summary) => Operation | undefined): Promise<Run> {
  return withRun(id, options, async (plain, found) => {
    if (!found.release)
      throw new BelayError("usage", "usage", "That run is no release.", "`belay status` lists the runs.");
    const { commit, target } = found.release;
    if ((options.target ?? target) !== target || !(await namesCommit(options, found.repository, commit))) {
      const message = `This release is of ${commit.slice(0, 8)} to ${target}, and its approval holds for nothing else.`;
      throw refusal(
        "mismatch",
        message,
        "Prepare the one that you mean: belay release prepare --commit REV --target NAME",
      );
    }
    const [runStore, operation] = [{ ...plain, workflow: releaseKind }, choose(found)];
    const isOwn =
      !operation ||
      (await withOwnership(runStore, found.run, async (journal) => {
        if (!journal.compatible) throw incompatible(journal.id);
        await (await releaseDriver(journal, options))(journal, operation);
      }));
    if (!isOwn) throw refusal("live", "The release is at work in another process.", "Follow it with belay status RUN.");
    return current(runStore, found.run);
  });
}

async function namesCommit({ commit: given, env }: ExecuteOptions, cwd: string, commit: string): Promise<boolean> {
  if (given === undefined) return true;
  const { repository } = await openProject({ cwd, env });
  const named = await repository.resolve(given).catch(() => undefined);
  return named?.commit === commit;
}

function refusal(code: string, message: string, next: string): BelayError {
  return new BelayError("failed", code, message, next);
}
