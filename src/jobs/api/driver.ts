import { readSettings } from "../../adapters/files/settings.ts";
import { openHost } from "../../adapters/host/commands.ts";
import { hostFiles } from "../../adapters/host/files.ts";
import { openServers } from "../../adapters/host/mcp-servers.ts";
import { validator } from "../../adapters/host/schema-validator.ts";
import { secretsOf } from "../../adapters/model/endpoint.ts";
import { withContext } from "../../domain/error.ts";
import { fingerprint } from "../../domain/hash.ts";
import type { JobPermissions } from "../../domain/job.ts";
import type { Summary } from "../../domain/run.ts";
import { claim } from "../../kernel/driver.ts";
import type { Journal } from "../../kernel/journal.ts";
import { withPortOverrides } from "../../kernel/port-overrides.ts";
import { type DriveOptions, driveWithProgress, reportProgress } from "../../runs/api/drive.ts";
import { resolveSingleModel } from "../../runs/api/models.ts";
import { checkFolder } from "../../runs/api/require-run-folder.ts";
import type { RunDriver } from "../../runs/api/run-kind.ts";
import { openRuns, type RunStore, waitForLock } from "../../runs/api/run-store.ts";
import { effectsOf } from "../effects.ts";
import { openLedger } from "../ledger.ts";
import { jobPermissionsOf } from "../passport.ts";
import type { JobState } from "../state.ts";
import { JOB_WORDING } from "../wording.ts";
import { readBindings } from "./passport-files.ts";
import { checkPassport } from "./passports.ts";

export async function jobDriver(
  seen: Journal<JobState>,
  options: DriveOptions,
  runStore: RunStore,
): Promise<RunDriver<JobState>> {
  await checkFolder(seen, options);
  const { env = process.env, signal = new AbortController().signal } = options;
  const { passport, models, repository: cwd } = seen.state.grant;
  const [settings, currentPowers] = [await readSettings(env), await readCurrentPowers(seen)];
  const taken = async (): Promise<Set<string>> => {
    const others = (await openRunsOf(runStore, passport.agent_id)).filter(({ run }) => run !== seen.id);
    const items = others.flatMap(({ job }) => job?.items ?? []);
    return new Set(items.filter(({ state }) => state === "open" || state === "parked").map(({ key }) => key));
  };

  return async (journal) => {
    // Two runs of one agent never work at once. The wait is bounded by the budget of the run that holds the lock.
    const release = await waitForLock(runStore, `agent-${fingerprint(passport.agent_id)}`, signal);
    const servers = openServers(settings.mcp_servers, { cwd, env });
    try {
      await claim(journal);
      reportProgress(journal, JOB_WORDING, options);
      const ports = {
        host: withPortOverrides(options, "host", openHost(env)),
        files: withPortOverrides(options, "files", hostFiles),
        servers,
        validate: validator(),
      };
      const ledger = openLedger(passport.agent_id, journal.deps);
      const context = { journal, ledger, ...ports, secrets: secretsOf(settings, env), currentPowers, taken };
      await driveWithProgress(
        journal,
        effectsOf(context, resolveSingleModel(models, settings, options), signal),
        JOB_WORDING,
        options,
      );
    } finally {
      await servers.close();
      release();
    }
  };
}

async function readCurrentPowers({ id, state: { grant } }: Journal<JobState>): Promise<JobPermissions> {
  try {
    return jobPermissionsOf({
      ...grant,
      passport: await checkPassport(grant.file),
      bindings: await readBindings(grant.bindingsFile, "."),
    });
  } catch (error) {
    const next = `Run ${id.slice(0, 8)} of this agent is unfinished, and needs that file. Fix the file, or run belay cancel ${id.slice(0, 8)}`;
    throw withContext(error, () => ({ next }));
  }
}

export async function openRunsOf(runStore: RunStore, agent: string): Promise<Summary[]> {
  return (await openRuns(runStore)).filter(({ job }) => job?.agent_id === agent);
}
