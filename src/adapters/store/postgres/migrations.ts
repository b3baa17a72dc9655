import { BelayError } from "../../../domain/error.ts";
import type { Server } from "./connection.ts";

/**
 * Entry N migrates a store from format N to N + 1. Entries are only ever added. Text that Belay did not encode itself
 * is `bytea`, since `text` cannot hold a NUL.
 */
const MIGRATIONS = [
  `CREATE TABLE belay.runs (
     key bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, id text COLLATE "C" NOT NULL UNIQUE,
     ended bigint, length integer NOT NULL, head text NOT NULL, summary text NOT NULL);
   CREATE INDEX ON belay.runs (ended);
   CREATE TABLE belay.events (chain bigint, seq integer, stamp uuid NOT NULL, body bytea NOT NULL, PRIMARY KEY (chain, seq));
   CREATE TABLE belay.artifacts (ref text COLLATE "C" PRIMARY KEY, deflated bytea NOT NULL);
   CREATE TABLE belay.inbox (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, run text NOT NULL, stamp uuid NOT NULL UNIQUE, letter text NOT NULL);
   CREATE INDEX ON belay.inbox (run);
   CREATE TABLE belay.streams (
     key bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, id text NOT NULL UNIQUE, length integer NOT NULL, head text NOT NULL);
   CREATE TABLE belay.entries (LIKE belay.events INCLUDING ALL);
   CREATE TABLE belay.owners (name text PRIMARY KEY, process bigint NOT NULL, stamp uuid NOT NULL, turn bigint);
   CREATE TABLE belay.documents (shelf text, key text, chunks integer NOT NULL, terms integer NOT NULL, PRIMARY KEY (shelf, key));
   CREATE TABLE belay.chunks (
     id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, shelf text NOT NULL, key text NOT NULL,
     first integer NOT NULL, last integer NOT NULL, body bytea NOT NULL, terms text[] COLLATE "C" NOT NULL,
     FOREIGN KEY (shelf, key) REFERENCES belay.documents ON DELETE CASCADE);
   CREATE INDEX ON belay.chunks (shelf, key);
   CREATE INDEX ON belay.chunks USING gin (terms) WITH (fastupdate = off);`,
];

/** This advisory lock's number is "belay" in ASCII. */
const MIGRATING = 0x62656c6179;

/** Brings the tables to this version's format. Any number of processes may do so at once. */
export async function migrate(server: Server): Promise<void> {
  if ((await formatOf(server)) < MIGRATIONS.length) {
    const steps = MIGRATIONS.map(
      (migration, format) => `IF (SELECT count(*) FROM belay.formats) = ${format} THEN
         ${migration} INSERT INTO belay.formats VALUES (${format + 1}); END IF;`,
    );
    // CREATE SCHEMA IF NOT EXISTS needs the right to create schemas, even if an administrator has already made it.
    await server.query(`DO $$ BEGIN
      PERFORM pg_advisory_xact_lock(${MIGRATING});
      IF NOT EXISTS (SELECT FROM pg_namespace WHERE nspname = 'belay') THEN CREATE SCHEMA belay; END IF;
      CREATE TABLE IF NOT EXISTS belay.formats (format integer PRIMARY KEY);
      ${steps.join("\n")} END $$`);
  }
}

async function formatOf(server: Server): Promise<number> {
  const [database] = await server.query<{ encoding: string; formats: string | null }>(
    "SELECT current_setting('server_encoding') AS encoding, to_regclass('belay.formats') AS formats",
  );
  if (database?.encoding !== "UTF8" && database?.encoding !== "SQL_ASCII") {
    const message = `The store ${server.name} has the encoding ${database?.encoding}, which cannot hold all text.`;
    const next = "Create its database with: createdb -E UTF8 -T template0";
    throw new BelayError("blocked", "store_unavailable", message, next);
  }
  const format = database.formats ? (await server.query("SELECT FROM belay.formats")).length : 0;
  if (format <= MIGRATIONS.length) return format;
  const message = `The store ${server.name} has format ${format}, and this Belay reads up to ${MIGRATIONS.length}.`;
  throw new BelayError("blocked", "incompatible_version", message, "Upgrade Belay on this machine.");
}
