import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";

const DEBIAN = "/usr/lib/postgresql";
const [version] = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((a, b) => b - a) : [];
const program = (name) => (version ? join(DEBIAN, version, "bin", name) : name);

export const POSTGRES = program("postgres");
export const PASSWORD = "open/sesame@42";

export async function freePort() {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

async function untilUp(child, attempt) {
  for (;;) {
    if (child.exitCode !== null) throw new Error(`${child.spawnfile} exited with ${child.exitCode}`);
    if (
      await attempt().then(
        () => true,
        () => false,
      )
    )
      return;
    await sleep(100);
  }
}

async function end(child, signal) {
  if (child.exitCode === null && child.kill(signal)) await once(child, "exit");
}

/** A PostgreSQL of its own on loopback, which asks for a password. Only a crash of the machine needs `fsync`. */
export async function startPostgres({ fsync = false } = {}) {
  const folder = mkdtempSync(join(tmpdir(), "belay-postgres-"));
  // It refuses to run as root.
  const user = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : {};
  if (user.uid) chownSync(folder, user.uid, user.gid);
  const options = { ...user, cwd: folder, stdio: "ignore" };
  writeFileSync(join(folder, "password"), PASSWORD, { mode: 0o644 });
  const init = [
    "-D",
    "data",
    "-U",
    "belay",
    "-A",
    "scram-sha-256",
    "--pwfile",
    "password",
    "-E",
    "UTF8",
    "--no-locale",
  ];
  execFileSync(program("initdb"), [...init, "--no-sync"], options);
  const port = await freePort();
  const addressOf = (name) => `postgres://belay:${encodeURIComponent(PASSWORD)}@127.0.0.1:${port}/${name}`;
  let child = null;
  let databases = 0;

  async function ask(address, sql, values) {
    const client = new pg.Client(address).on("error", () => {});
    await client.connect();
    return (await client.query(sql, values).finally(() => client.end())).rows;
  }
  async function start() {
    child = spawn(POSTGRES, ["-D", "data", "-h", "127.0.0.1", "-p", port, "-k", "", "-c", `fsync=${fsync}`], options);
    await untilUp(child, () => ask(addressOf("postgres"), "SELECT"));
  }
  await start();

  return {
    port,
    ask,
    start,
    /** With no checkpoint and no goodbye, so that the next start is a recovery. */
    crash: () => end(child, "SIGQUIT"),
    /** The address of a new, empty database. */
    async database(terms = "") {
      const name = `store${++databases}`;
      await ask(addressOf("postgres"), `CREATE DATABASE ${name} ${terms}`);
      return addressOf(name);
    },
    async stop() {
      await end(child, "SIGQUIT");
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

export async function startTemporal() {
  const { Client, Connection } = await import("@temporalio/client");
  const port = await freePort();
  const address = `127.0.0.1:${port}`;
  const child = spawn("temporal", ["server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", port], {
    stdio: "ignore",
  });
  await untilUp(child, async () => {
    const connection = await Connection.connect({ address, connectTimeout: 500 });
    await connection.workflowService.describeNamespace({ namespace: "default" }).finally(() => connection.close());
  });
  const connection = Connection.lazy({ address });
  return {
    address,
    client: new Client({ connection }),
    stop: () => connection.close().then(() => end(child, "SIGKILL")),
  };
}

/** Starts a server for the first test of a file that asks, after `needs` has had its say. */
export function shared(start, afterAll) {
  let started = null;
  afterAll(async () => (await started)?.stop());
  return () => {
    started ??= start();
    return started;
  };
}
