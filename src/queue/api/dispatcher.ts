import { dirname } from "node:path";
import { settingsFile, stateFolder } from "../../adapters/files/settings.ts";
import { BelayError } from "../../domain/error.ts";
import { type FleetSettings, TemporalSettings } from "../../domain/fleet.ts";
import type { Dispatcher } from "../../domain/ports/dispatcher.ts";

const SDK = ["activity", "client", "worker", "workflow"].map((name) => `@temporalio/${name}`);

/** Calls `work` with a Temporal dispatcher, or with none if the settings do not name Temporal. */
export async function withDispatcher<T>(
  { store, temporal }: FleetSettings,
  { env, onTrouble }: { readonly env: NodeJS.ProcessEnv; readonly onTrouble: (text: string) => void },
  work: (dispatcher?: Dispatcher) => Promise<T>,
): Promise<T> {
  if (temporal === undefined) return work();
  const file = settingsFile(env);
  if (store === undefined) {
    const message = "`temporal` is set and `store` is not, so no other machine could read the runs.";
    throw new BelayError("usage", "invalid_value", message, `Set \`store\` to a postgres:// address in ${file}.`);
  }
  const { openDispatcher } = await import("../../adapters/temporal/dispatcher.ts").catch(withoutSdk);
  const settings = typeof temporal === "string" ? TemporalSettings.parse({ address: temporal }) : temporal;
  const config = { settings, settingsFolder: dirname(file), stateFolder: stateFolder(env), env };
  const dispatcher = await openDispatcher(config, onTrouble);
  try {
    return await work(dispatcher);
  } finally {
    await dispatcher.close();
  }
}

function withoutSdk(error: NodeJS.ErrnoException): never {
  if (!(error.code?.endsWith("MODULE_NOT_FOUND") && error.message.includes("@temporalio/"))) throw error;
  throw new BelayError(
    "blocked",
    "temporal_missing",
    "Your settings name Temporal, and its SDK is not installed. Only a machine that runs `belay work` needs it.",
    `Install it beside Belay (with --global if Belay is): npm install ${SDK.map((name) => `${name}@1.28`).join(" ")}`,
  );
}
