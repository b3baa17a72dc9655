import { z } from "zod";
import { Text } from "./task.ts";

const HOST_AND_PORT = /^(?:[\w.-]+|\[[\da-f:]+\])(?::\d{1,5})?$/i;

// These are refinements, whose messages do not repeat the value: it may hold a password.
const StoreAddress = Text.refine(
  isStoreAddress,
  "write it like postgres://USER@HOST:5432/DATABASE, with any special character in a password percent-encoded",
);
const TemporalAddress = Text.refine((text) => HOST_AND_PORT.test(text), "write it as HOST:PORT, with no scheme");
const Variable = Text.refine(
  (text) => /^[A-Z_][A-Z\d_]{0,63}$/.test(text),
  "export the key, and put the variable's name here, in capitals",
);

const Tls = z
  .strictObject({
    ca_file: Text.describe("The authority that signed the server's certificate; by default the system's"),
    cert_file: Text.describe("This machine's certificate, for mutual TLS"),
    key_file: Text.describe("Its private key"),
    server_name: Text.describe("The name in the server's certificate, if that is not the host"),
  })
  .partial()
  .refine((tls) => Boolean(tls.cert_file) === Boolean(tls.key_file), "give both cert_file and key_file, or neither");

export const TemporalSettings = z.strictObject({
  address: TemporalAddress.describe("HOST:PORT"),
  namespace: Text.default("default"),
  task_queue: Text.default("belay").describe("The same for all workers of one store, and another for each store"),
  tls: z.union([z.boolean(), Tls]).optional().describe("By default on with an API key, and otherwise off"),
  api_key_variable: Variable.optional().describe("The name of the environment variable that holds the API key"),
  heartbeat_seconds: z.number().min(1).max(3600).default(6).describe("A worker that is silent so long loses its runs"),
});
export type TemporalSettings = z.infer<typeof TemporalSettings>;

/** The part of the user's settings that joins machines into a fleet. */
export const FleetSettings = z.strictObject({
  store: StoreAddress.optional().describe("A postgres:// address; by default SQLite, in the state folder"),
  temporal: z
    .union([TemporalAddress, TemporalSettings])
    .optional()
    .describe("HOST:PORT, or a map; by default work is done in the process of `belay work`"),
  clones: z
    .array(Text)
    .default([])
    .describe("Clones on this machine for runs that began on another, besides the one that Belay is started in"),
});
export type FleetSettings = z.infer<typeof FleetSettings>;

export function isStoreAddress(text: string): boolean {
  // A Unix socket address has a user but no host, which the URL parser rejects, so a dummy host is added.
  return /^postgres(?:ql)?:\/\/[^#]*$/.test(text) && URL.canParse(text.replace("@/", "@socket/"));
}

/** The store's password and Temporal's key. */
export function fleetSecrets(
  { store, temporal }: FleetSettings,
  env: Readonly<Record<string, string | undefined>>,
): string[] {
  const url = store === undefined ? undefined : new URL(store.replace("@/", "@socket/"));
  const passwords = url ? [url.password, new URLSearchParams(`p=${url.password.replaceAll("+", "%2B")}`).get("p")] : [];
  const variable = typeof temporal === "object" ? temporal.api_key_variable : undefined;
  const others = [url?.searchParams.get("password"), url && env.PGPASSWORD, variable && env[variable]?.trim()];
  return [...new Set([...passwords, ...others].flatMap((secret) => secret || []))];
}
