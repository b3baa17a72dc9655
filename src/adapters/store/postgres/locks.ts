import { randomBytes, randomUUID } from "node:crypto";
import type { Client } from "pg";
import type { Ownership } from "../../../domain/ports/store.ts";
import type { Server } from "./connection.ts";

/** A process counts as alive while its session holds the advisory lock with its random id. */
const IS_DEAD = "pg_try_advisory_xact_lock_shared(owners.process)";

const TAKE = `INSERT INTO belay.owners VALUES ($1, $2, $3, $4) ON CONFLICT (name) DO UPDATE
  SET process = excluded.process, stamp = excluded.stamp, turn = excluded.turn
  WHERE owners.stamp = excluded.stamp OR owners.turn < excluded.turn OR ${IS_DEAD} RETURNING name`;

interface Owners extends Ownership {
  close(): Promise<void>;
}

/**
 * A lock is a row that names a process, and is valid while that process is connected, with no timeout. After a server
 * restart the process reconnects, and so regains every lock that nobody took in between.
 */
export function ownersOn(server: Server): Owners {
  const self = String(randomBytes(8).readBigInt64BE());
  let session: Promise<Client> | undefined;
  let isClosed = false;
  let released: Promise<unknown> = Promise.resolve();
  let asked: { readonly names: string[]; readonly owned: Promise<Set<string>> } | undefined;

  function openSession(): Promise<Client> {
    session ??= server
      .withRetries(async () => {
        const client = await server.connect();
        try {
          await client.query("SET idle_session_timeout = 0");
          await client.query("SELECT pg_advisory_lock($1)", [self]);
        } catch (error) {
          await client.end();
          throw error;
        }
        return client.once("end", () => {
          session = undefined;
          if (!isClosed) openSession().catch(() => {});
        });
      })
      .catch((error: unknown) => {
        session = undefined;
        throw error;
      });
    return session;
  }

  async function ownedAmong(names: readonly string[]): Promise<Set<string>> {
    await released;
    asked = undefined;
    // CASE keeps the planner from trying the lock of every row.
    const sql = `SELECT name FROM belay.owners WHERE CASE WHEN name = ANY ($1) THEN NOT ${IS_DEAD} END`;
    return new Set((await server.query<{ name: string }>(sql, [names])).map(({ name }) => name));
  }

  return {
    async acquire(name, turn) {
      await Promise.all([openSession(), released]);
      const stamp = randomUUID();
      if ((await server.query(TAKE, [name, self, stamp, turn])).length === 0) return undefined;
      return () => {
        const release = server.query("DELETE FROM belay.owners WHERE name = $1 AND stamp = $2", [name, stamp]);
        // If the delete fails, the lock still ends with the session.
        released = Promise.allSettled([released, release]).then(() => {});
      };
    },
    /** Concurrent calls are batched into one query. */
    async isOwned(name) {
      const names = asked?.names ?? [];
      names.push(name);
      asked ??= { names, owned: ownedAmong(names) };
      return (await asked.owned).has(name);
    },
    async close() {
      isClosed = true;
      await released;
      void session?.then((client) => client.end()).catch(() => {});
    },
  };
}
