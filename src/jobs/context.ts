import type { Item, Powers } from "../domain/job.ts";
import type { Files, Host, HostResult, ToolServers, Validator } from "../domain/ports/host.ts";
import type { Journal } from "../kernel/journal.ts";
import { redact } from "../policy/redact.ts";
import { excerpt } from "../text/excerpt.ts";
import type { JobLedger } from "./ledger.ts";
import type { JobState } from "./state.ts";
import { Unfit, type Values } from "./templates.ts";

const CHECK_TIMEOUT_MS = 60_000;

/** A job, with the world that it works in. */
export interface JobContext {
  readonly journal: Journal<JobState>;
  readonly ledger: JobLedger;
  readonly host: Host;
  readonly files: Files;
  readonly servers: ToolServers;
  readonly validate: Validator;
  readonly secrets: readonly string[];
  /** What the passport and its bindings allow now. What they have taken back or changed, the run no longer has. */
  readonly today: Powers;
  /** The keys of the items that other open runs of this agent have. */
  taken(): Promise<ReadonlySet<string>>;
}

/** What the templates of the bindings can name, for one item. */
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
  const said = excerpt(redact(`${stderr}\n${stdout}`.trim(), secrets), 300);
  return said ? `${ending}: ${said}` : ending;
}

/** The words of a fault that lies with the files or the item. Any other is thrown on. */
export function faultIn(error: unknown): string {
  if (error instanceof Unfit || (error as NodeJS.ErrnoException).syscall) return (error as Error).message;
  throw error;
}
