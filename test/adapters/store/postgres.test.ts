import { once } from "node:events";
import { renameSync } from "node:fs";
import { connect, createServer } from "node:net";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { fleetSecrets } from "../../../src/domain/fleet.ts";
import * as belay from "../../../src/index.ts";
import { sharedStorage } from "../../../src/project/storage.ts";
import { office } from "../../jobs/support.ts";
import { batchOf } from "../../support/batches.ts";
import { machine } from "../../support/machines.ts";
import { project, until } from "../../support/project.ts";
import { needs, scratch, writeFiles } from "../../support/scratch.ts";
import { freePort, PASSWORD, POSTGRES, shared, startPostgres } from "../../support/servers.mjs";

const postgres = shared(startPostgres, afterAll);

async function database(context) {
  needs(context, POSTGRES);
  const server = await postgres();
  return { server, address: await server.database() };
}

async function open(address) {
  const storage = await sharedStorage(address);
  onTestFinished(() => storage.close().catch(() => {}));
  return storage;
}

/** Proxies the server. After `loseReply`, it runs `meanwhile` and then disconnects once the server has committed. */
async function flakyLine(port) {
  const line = { lost: 0 };
  let meanwhile = null;
  const server = createServer((near) => {
    const far = connect(port, "127.0.0.1");
    for (const [one, other] of [
      [near, far],
      [far, near],
    ])
      one.on("error", () => {}).on("close", () => other.destroy());
    near.pipe(far);
    far.on("data", async (bytes) => {
      const work = meanwhile;
      if (!work) return near.write(bytes);
      // ReadyForQuery, idle: the transaction is over.
      if (!bytes.includes("Z\0\0\0\x05I")) return;
      meanwhile = null;
      await work();
      line.lost++;
      near.destroy();
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const loseReply = (work = () => {}) => {
    meanwhile = work;
  };
  return Object.assign(line, { port: server.address().port, loseReply });
}

test("a write whose reply was lost is neither doubled nor taken for fenced", async (context) => {
  const { server, address } = await database(context);
  const line = await flakyLine(server.port);
  const { store } = await open(address.replace(`:${server.port}/`, `:${line.port}/`));
  const { store: rival } = await open(address);

  line.loseReply();
  expect(await store.append("a1", batchOf("a1", 1, ["one", "two"]))).toBe("written");
  line.loseReply(() => rival.append("a1", batchOf("a1", 4, ["claimed"])));
  expect(await store.append("a1", batchOf("a1", 3, ["three"]))).toBe("written");
  // Identical bytes from another writer must not count as this writer's batch.
  line.loseReply();
  expect(await store.append("a1", batchOf("a1", 4, ["claimed"]))).toBe("fenced");
  line.loseReply();
  expect(await store.extend("notes", batchOf("", 1, ["note"]))).toBe("written");
  line.loseReply();
  const id = await store.post("a1", { ask: "cancel", by: "ann" });

  expect(line.lost).toBe(5);
  expect((await rival.chain("a1")).events).toEqual(["one", "two", "three", "claimed"]);
  expect([(await rival.stream("notes", 0)).events, await rival.inbox("a1")]).toMatchObject([["note"], [{ id }]]);
});

test("a crash of the server is ridden out, and the living have their locks back", async (context) => {
  const { server, address } = await database(context);
  const { store, ownership } = await open(address);
  await ownership.acquire("a1");
  await store.append("a1", batchOf("a1", 1, ["one"], { flush: false }));
  await server.crash();
  const appended = store.append("a1", batchOf("a1", 2, ["two"]));
  await server.start();
  expect(await appended).toBe("written");

  const other = await open(address);
  expect((await other.store.chain("a1")).events).toEqual(["one", "two"]);
  await until(() => other.ownership.isOwned("a1"));
  expect(await other.ownership.acquire("a1")).toBeUndefined();
});

test("a lock ends with its process, and only a later turn displaces a worker that lives", async (context) => {
  const { address } = await database(context);
  const [one, other] = [await open(address), await open(address)];
  const late = await one.ownership.acquire("a1", 10);
  await one.ownership.acquire("b1");
  for (const turn of [undefined, 9, 10]) expect(await other.ownership.acquire("a1", turn)).toBeUndefined();
  expect(await other.ownership.acquire("a1", 11)).toBeDefined();
  late();
  expect(await one.ownership.isOwned("a1")).toBe(true);

  await one.close();
  await until(async () => !(await other.ownership.isOwned("b1")));
  expect(await other.ownership.acquire("b1")).toBeDefined();
});

test("a store that cannot be used says why, and never its password", async (context) => {
  const { server, address } = await database(context);
  const runsIn = (store, variables) => {
    const env = { BELAY_HOME: scratch(), ...variables };
    writeFiles(env.BELAY_HOME, { "config.yaml": { store } });
    return belay.listRuns({ env });
  };
  const bare = address.replace(/:[^:@]+@/, "@");
  expect(await runsIn(bare, { PGPASSWORD: PASSWORD })).toEqual([]);
  await server.ask(address, "INSERT INTO belay.formats SELECT max(format) + 1 FROM belay.formats");

  const faults = [
    [address, /has format \d+, and this Belay reads up to.*Upgrade/],
    [address.replace("sesame", "sesame2"), /refuses this login.*PGPASSWORD/],
    [bare, /refuses this login.*PGPASSWORD/],
    [`${address}x`, /does not exist.*createdb/],
    [`${address}?sslmode=verify-full`, /does not support SSL/],
    [address.replace(`:${server.port}/`, `:${await freePort()}/`), /ECONNREFUSED.*Check that PostgreSQL is running/],
    [await server.database("ENCODING 'LATIN1' TEMPLATE template0"), /encoding LATIN1/],
    [address.replace("postgres:", "mysql:"), /config.yaml:2: store: write it like/],
    [address.replace("%2F", "/"), /percent-encoded/],
  ];
  for (const [store, words] of faults) {
    const { name, message, next } = await runsIn(store).catch((error) => error);
    expect([name, `${message} ${next}`]).toEqual(["BelayError", expect.stringMatching(words)]);
    expect(message + next).not.toContain("sesame");
  }
});

test("the fleet's secrets are known in each spelling", () => {
  const settings = { store: "postgres://ann:a%2Fb+c@db/belay", temporal: { api_key_variable: "KEY" } };
  expect(fleetSecrets(settings, { KEY: " key ", PGPASSWORD: "other" })).toEqual(["a%2Fb+c", "a/b+c", "other", "key"]);
});

test("jobs and releases work in a shared store, and a worker without a job's folder leaves it", async (context) => {
  const { address: store } = await database(context);
  const fixture = office({ files: { "inbox/a.exe": "?" }, settings: { store } });
  const { run } = await fixture.run();
  const far = machine(undefined, { store }).place;
  renameSync(fixture.cwd, `${fixture.cwd}-away`);
  const news = [];
  try {
    await belay.answer(run, "file b", { ...far, later: true });
    await belay.work({ ...far, untilEmpty: true, onNews: (text) => news.push(text) });
  } finally {
    renameSync(`${fixture.cwd}-away`, fixture.cwd);
  }
  expect(news.join("\n")).toContain(`skipped (The job works in ${fixture.cwd}, which does not exist on this machine.)`);
  await belay.work({ ...fixture.place, untilEmpty: true });
  expect([(await belay.status(run, far)).status, fixture.list("b")]).toEqual(["succeeded", ["a.exe"]]);

  const staging = { execute: "echo once >> deployed", status: "test -f deployed" };
  const shop = project({ policy: { checks: ["true"] }, settings: { store, release_targets: { staging } } });
  const release = await belay.prepareRelease({ ...shop.place, commit: "HEAD", target: "staging" });
  await belay.approve(release.run, shop.place);
  expect([(await belay.executeRelease(release.run, shop.place)).status, shop.file("deployed")]).toEqual([
    "succeeded",
    "once\n",
  ]);
});
