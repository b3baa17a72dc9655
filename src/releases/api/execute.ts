import { BelayError } from "../../domain/error.ts";
import type { Run, Summary } from "../../domain/run.ts";
import { recordDecision } from "../../kernel/approvals.ts";
import { executeEffect, recover } from "../../kernel/execute-effect.ts";
import { incompatible } from "../../kernel/journal.ts";
import { actorName, openProject } from "../../project/project.ts";
import type { DriveOptions } from "../../runs/api/drive.ts";
import { withOwnership } from "../../runs/api/ownership.ts";
import { currentRun, withRun } from "../../runs/api/run-store.ts";
import { keyOf } from "../proposal.ts";
import { RELEASE } from "../state.ts";
import { targetEffects } from "../target-effects.ts";
import { releaseDriver, type TargetOperation } from "./driver.ts";
import { releaseKind } from "./run-kind.ts";

export interface ExecuteOptions extends DriveOptions {
  /** The call is refused unless this is the approved target. */
  target?: string;
  /** The call is refused unless this git revision is the approved commit. */
  commit?: string;
}

/** Makes the one deployment attempt that an approval permits. Later calls only run the target's status command. */
export function executeRelease(id: string, options: ExecuteOptions = {}): Promise<Run> {
  const { signal = new AbortController().signal } = options;
  const by = actorName(options);
  const deploy: TargetOperation = async (context) => {
    const { journal } = context;
    const [asked] = journal.run.pending;
    if (asked?.question.kind !== "execute") return;
    recordDecision(journal, asked, by);
    const [effects, key] = [targetEffects(context), keyOf(journal.state)];
    await executeEffect(
      journal,
      effects,
      RELEASE,
      { effect: "deploy", input: { target: journal.state.grant.target.name, key, by } },
      signal,
    );
    // Confirm before the inbox is read, so that a run cancelled meanwhile still records whether it deployed.
    if (journal.state.isSpent)
      await executeEffect(journal, effects, RELEASE, { effect: "confirm", input: { key } }, signal);
  };
  return operate(id, options, (found) => (found.ended_at ? undefined : deploy));
}

/** Runs the target's `rollback` if `status` reports the deployment. It succeeds only once `status` no longer does. */
export function rollBackRelease(id: string, options: ExecuteOptions = {}): Promise<Run> {
  const { signal = new AbortController().signal } = options;
  const by = actorName(options);
  const rollBack: TargetOperation = async (context) => {
    const { journal, target } = context;
    const [effects, key, { name }] = [targetEffects(context), keyOf(journal.state), journal.state.grant.target];
    if (!target.rollback)
      throw refusal("no_rollback", `${name} has no rollback command.`, "Add `rollback` to its settings.");
    if (target.approvers && !target.approvers.includes(by)) {
      const message = `Only ${target.approvers.join(", ")} may roll ${name} back.`;
      throw refusal("not_an_approver", message, "Ask one of them.");
    }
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
  return operate(id, options, ({ ended_at: ended, release }) => {
    if (ended && ["attempted", "deployed", "rolled_back"].includes(release?.stage ?? "")) return rollBack;
    const message = "Only a release that was executed, and has ended, can be rolled back.";
    throw refusal("not_deployed", message, "See belay status RUN.");
  });
}

function operate(
  id: string,
  options: ExecuteOptions,
  choose: (found: Summary) => TargetOperation | undefined,
): Promise<Run> {
  return withRun(id, options, async (baseStore, found) => {
    if (!found.release) {
      const message = `Run ${found.run.slice(0, 8)} is not a release.`;
      throw new BelayError("usage", "usage", message, "`belay status` lists the runs.");
    }
    const { commit, target } = found.release;
    if ((options.target ?? target) !== target || !(await namesCommit(options, found.repository, commit))) {
      const message = `This release is of ${commit.slice(0, 8)} to ${target}, and its approval covers no other commit or target.`;
      const next = "Prepare the one that you mean: belay release prepare --commit REV --target NAME";
      throw refusal("mismatch", message, next);
    }
    const [runStore, operation] = [{ ...baseStore, workflow: releaseKind }, choose(found)];
    const isOwn =
      !operation ||
      (await withOwnership(runStore, found.run, async (journal) => {
        if (!journal.compatible) throw incompatible(journal.id);
        await (await releaseDriver(journal, options))(journal, operation);
      }));
    if (!isOwn) throw refusal("live", "Another process is running this release.", "Follow it with belay status RUN.");
    return currentRun(runStore, found.run);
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
