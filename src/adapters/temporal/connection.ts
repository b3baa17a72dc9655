import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import { DefaultLogger, NativeConnection, Runtime, type TLSConfig } from "@temporalio/worker";
import { BelayError } from "../../domain/error.ts";
import type { TemporalSettings } from "../../domain/fleet.ts";

export interface ConnectionOptions {
  readonly settings: TemporalSettings;
  /** Paths in the settings are relative to this folder. */
  readonly settingsFolder: string;
  readonly stateFolder: string;
  readonly env: NodeJS.ProcessEnv;
}

export async function connect({ settings, settingsFolder, env }: ConnectionOptions): Promise<NativeConnection> {
  const { address, namespace } = settings;
  const apiKey = keyOf(settings, env);
  const tls = (await tlsOf(settings, settingsFolder)) ?? apiKey !== undefined;
  installRuntime(Boolean(env.BELAY_DEBUG));
  let connection: NativeConnection | undefined;
  try {
    // Temporal Cloud routes a key by this header.
    connection = await NativeConnection.connect({
      address,
      tls,
      apiKey,
      metadata: { "temporal-namespace": namespace },
    });
    await connection.workflowService.describeNamespace({ namespace });
    return connection;
  } catch (error) {
    await connection?.close();
    throw explain(error, settings, env);
  }
}

export function explain(error: unknown, settings: TemporalSettings, env: NodeJS.ProcessEnv): BelayError {
  const { message = "", cause } = error as Error;
  const whole = `${message}${cause instanceof Error ? `: ${cause.message}` : ""}`;
  const key = keyOf(settings, env);
  const detail = (key ? whole.replaceAll(key, "[redacted]") : whole).replace(/\s+/g, " ").slice(0, 300);
  const failure = (what: string, next: string): BelayError =>
    new BelayError("blocked", "temporal_unavailable", `Temporal at ${settings.address} ${what}.`, next);
  if (/namespace.* not found/i.test(detail))
    return failure(
      `has no namespace ${settings.namespace}`,
      "Create it there, or correct temporal.namespace in your config.yaml.",
    );
  if (/unauthenticated|unauthori[sz]ed|permission.?denied|valid authentication/i.test(detail))
    return failure(
      "refuses this worker",
      "Check the key that temporal.api_key_variable names, and that it has access to the namespace.",
    );
  if (/Connection ?refused/i.test(detail))
    return failure("refuses the connection", "Start it, or correct `temporal` in your config.yaml.");
  return failure(`cannot be used (${detail})`, "Check that it is up, and check `temporal` and its tls in config.yaml.");
}

function keyOf({ api_key_variable: variable }: TemporalSettings, env: NodeJS.ProcessEnv): string | undefined {
  const key = variable && env[variable]?.trim();
  if (variable === undefined || (key && !/[^!-~]/.test(key))) return key;
  const message = "The variable that temporal.api_key_variable names is not set, or does not hold a valid key.";
  throw new BelayError("usage", "missing_key", message, "Export the key in it, then try again.");
}

async function tlsOf({ tls }: TemporalSettings, folder: string): Promise<TLSConfig | boolean | undefined> {
  if (typeof tls !== "object") return tls;
  const read = async (key: "ca_file" | "cert_file" | "key_file"): Promise<Buffer | undefined> => {
    const file = tls[key];
    if (file === undefined) return undefined;
    return readFile(resolve(folder, file)).catch(({ code }: NodeJS.ErrnoException) => {
      // The setting may contain the key itself by mistake, so the error does not quote it.
      const next = `Give the path of a PEM file, absolute or relative to ${folder}.`;
      throw new BelayError("usage", "invalid_value", `temporal.tls.${key} cannot be read (${code}).`, next);
    });
  };
  const [ca, crt, key] = [await read("ca_file"), await read("cert_file"), await read("key_file")];
  return {
    serverRootCACertificate: ca,
    clientCertPair: crt && key && { crt, key },
    serverNameOverride: tls.server_name,
  };
}

/** By default the SDK logs every change of state, and installs its own signal handlers. */
function installRuntime(isVerbose: boolean): void {
  try {
    const logger = isVerbose ? new DefaultLogger("INFO") : new DefaultLogger("ERROR", () => {});
    const filter = { core: isVerbose ? "INFO" : "ERROR", other: "ERROR" } as const;
    Runtime.install({ logger, shutdownSignals: [], telemetryOptions: { logging: { filter, forward: {} } } });
  } catch (error) {
    // A process has one runtime, and the program that calls Belay may have set up its own.
    if ((error as Error).name !== "IllegalStateError") throw error;
  }
}
