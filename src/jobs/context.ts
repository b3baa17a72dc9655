import type { Item, JobPermissions } from "../domain/job.ts";
import type { Files, Host, HostResult, ToolServers, Validator } from "../domain/ports/host.ts";
import type { Journal } from "../kernel/journal.ts";
import { redact } from "../policy/redact.ts";
import { excerpt } from "../text/excerpt.ts";
import type { JobLedger } from "./ledger.ts";
import type { JobState } from "./state.ts";
import { UnusableValue, type Values } from "./templates.ts";

const CHECK_TIMEOUT_MS = 60_000;

export interface JobContext {
  readonly journal: Journal<JobState>;
  readonly ledger: JobLedger;
  readonly host: Host;
  readonly files: Files;
  readonly servers: ToolServers;
  readonly validate: Validator;
  readonly secrets: readonly string[];
  /** Holds what the passport and bindings allow now. The run loses any power that was changed or removed. */
  readonly currentPowers: JobPermissions;
  /** Returns the keys of the items that other open runs of this agent hold. */
  taken(): Promise<ReadonlySet<string>>;
}

/** Returns the values that templates in the bindings can refer to for one item. */
export async function valuesFor({ journal }: JobContext, { data, key, name }: Item): Promise<Values> {
  const item = { ...JSON.parse(await journal.artifacts.text(data)) };
  const { folders, source } = journal.state.grant.bindings;
  // The stored fields are redacted, and a file's name must stay exact.
  const file = source.is === "folder" && { name, path: `${folders[source.folder]}/${name}` };
  return { item: { ...item, ...file }, folder: folders, key };
}

export function runCommand(
  { host, journal }: JobContext,
  argv: readonly string[],
  signal: AbortSignal,
  { key, timeoutMs = CHECK_TIMEOUT_MS }: { key?: string; timeoutMs?: number } = {},
): Promise<HostResult> {
  const env = { BELAY_RUN: journal.id, ...(key && { BELAY_IDEMPOTENCY_KEY: key }) };
  return host.run({ argv, cwd: journal.state.grant.repository, env, timeoutMs }, signal);
}

export function endingOf({ exitCode, stdout, stderr }: HostResult, { secrets }: JobContext): string {
  const ending = exitCode === undefined ? "did not end in time" : `exits ${exitCode}`;
  const output = excerpt(redact(`${stderr}\n${stdout}`.trim(), secrets), 300);
  return output ? `${ending}: ${output}` : ending;
}

/** Returns the message of an error caused by the file system or the item, and rethrows any other. */
export function expectedErrorMessage(error: unknown): string {
  if (error instanceof UnusableValue || (error as NodeJS.ErrnoException).syscall) return (error as Error).message;
  throw error;
}
