import { resolve } from "node:path";
import { readTaskFile } from "../../adapters/files/task.ts";
import { listRuns } from "../../control/api/status.ts";
import { verify } from "../../control/api/verify.ts";
import { BelayError } from "../../domain/error.ts";
import { fingerprint } from "../../domain/hash.ts";
import type { Repository } from "../../domain/ports/workspace.ts";
import type { Run } from "../../domain/run.ts";
import type { Verdict } from "../../domain/verdict.ts";
import { amendTask, openProject, type Place, type TaskOptions } from "../../project/project.ts";

export interface ServiceOptions extends Place, TaskOptions {
  /** A git revision; HEAD by default. It is resolved once, so that a commit cannot hide work from the check. */
  base?: string;
  task?: string;
}

/** A run as an agent may see it. A pending decision shows only its kind, since the details are for the user. */
export type RunStatus = Pick<Run, "run" | "title" | "status" | "reason" | "verdict" | "changed" | "updated_at"> & {
  readonly waits_for: string | null;
};

/** What an agent may ask about one repository. The user sets the task and checks once, and no call can change them. */
export interface Service {
  verify(options?: { deep?: boolean; signal?: AbortSignal }): Promise<Verdict>;
  /** This repository's runs, the newest first. */
  runs(): Promise<RunStatus[]>;
}

export async function openService(options: ServiceOptions = {}): Promise<Service> {
  const { cwd = ".", env, task, kind, checks, scope, fixes } = options;
  const taskOptions = { cwd: resolve(cwd), env, task, kind, checks, scope, fixes };
  const { repository } = await openProject({ cwd, env });
  const base = await repository.resolve(options.base ?? "HEAD");
  const taskHash = await taskHashOf(repository, taskOptions);

  return {
    async verify({ deep, signal } = {}) {
      // The underlying error is hidden, since it may reveal where the hidden tests are.
      if ((await taskHashOf(repository, taskOptions).catch(() => undefined)) !== taskHash)
        throw new BelayError(
          "failed",
          "terms_changed",
          "The task or its tests have changed since this server started.",
          "Ask the user to look at them, and to restart the server.",
        );
      return withoutRepeat(await verify({ ...taskOptions, base, deep, signal }));
    },

    async runs() {
      const own = (await listRuns({ env })).filter((run) => run.repository === repository.root);
      return own.map(({ run, title, status, reason, pending, verdict, changed, updated_at }) => ({
        ...{ run, title, status, reason, changed, updated_at },
        waits_for: pending?.kind ?? null,
        verdict: verdict && withoutRepeat(verdict),
      }));
    },
  };
}

async function taskHashOf(repository: Repository, taskOptions: ServiceOptions & { cwd: string }): Promise<string> {
  const written =
    taskOptions.task === undefined ? { title: "", body: "" } : await readTaskFile(taskOptions.task, taskOptions.cwd);
  const task = amendTask(written, taskOptions);
  return fingerprint([task, task.holdout && (await repository.importFolder(task.holdout))]);
}

/** The `repeat` command names the task file, which would lead an agent to the hidden tests. */
function withoutRepeat({ repeat: _, ...verdict }: Verdict): Verdict {
  return verdict;
}
