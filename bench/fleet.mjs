// Works through a queue with 1, 2 and 4 workers on a real PostgreSQL and Temporal, with a scripted model that takes
// 200 ms. Then times a takeover, and the store's share of the work, which docs/fleet.md extrapolates from.
// Usage: node bench/fleet.mjs [TASKS]
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { availableParallelism, loadavg, tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { enqueue, trace } from "../dist/index.js";
import { sharedStorage } from "../dist/project/storage.js";
import { startPostgres, startTemporal } from "../test/support/servers.mjs";
import { positionIn } from "./model.mjs";
import { makeRepository } from "./repository.mjs";

const [TASKS = 16] = process.argv.slice(2).map(Number);
const CLI = join(import.meta.dirname, "../dist/cli.js");
const MODEL_MS = 200;
const SCRIPT = [
  ...Array.from({ length: 8 }, (_, line) => ["read_file", { path: "notes", start_line: line + 1, end_line: line + 1 }]),
  ["write_file", { path: "done", content: "yes\n" }],
  ["finish", { summary: "Done" }],
];

let onRequest = () => {};
const model = createServer(async (request, response) => {
  const body = await json(request).catch(() => undefined);
  if (!body?.messages) return response.writeHead(404).end();
  const position = positionIn(body.messages);
  onRequest(Number(request.headers.authorization?.at(-1)), position);
  await sleep(MODEL_MS);
  const [name, args] = SCRIPT[position];
  const call = { id: "call", type: "function", function: { name, arguments: JSON.stringify(args) } };
  response.writeHead(200, { "content-type": "application/json" });
  response.end(JSON.stringify({ choices: [{ index: 0, message: { role: "assistant", tool_calls: [call] } }] }));
});
await once(model.listen(0, "127.0.0.1"), "listening");
const runOptions = {
  model: "local/scripted",
  baseUrl: `http://127.0.0.1:${model.address().port}/v1`,
  kind: "bug",
  yes: true,
};

const folder = mkdtempSync(join(tmpdir(), "belay-fleet-"));
const notes = Array.from({ length: 9 }, (_, line) => `Note ${line}\n`).join("");
const cwd = makeRepository(join(folder, "repository"), { "belay.yaml": 'checks: ["test -f done"]', notes });
const [temporal, postgres] = await Promise.all([startTemporal(), startPostgres({ fsync: true })]);

/** Calls `work` with a new store and `size` idle workers. */
async function withFleet(size, work) {
  const store = await postgres.database();
  const settings = {
    store,
    temporal: { address: temporal.address, task_queue: store.split("/").at(-1) },
    providers: { local: { key_variable: "WORKER" } },
  };
  const places = Array.from({ length: size }, (_, n) => {
    const env = { ...process.env, BELAY_HOME: join(folder, `state${n}`), WORKER: `worker-${n}` };
    mkdirSync(env.BELAY_HOME, { recursive: true });
    writeFileSync(join(env.BELAY_HOME, "config.yaml"), JSON.stringify(settings));
    return { cwd, env };
  });
  const workers = places.map((place) => spawn(process.execPath, [CLI, "work"], { ...place, stdio: "ignore" }));
  const storage = await sharedStorage(store);
  const polling = { namespace: "default", taskQueue: { name: settings.temporal.task_queue }, taskQueueType: 2 };
  async function finish(count) {
    const queued = await enqueue(
      Array.from({ length: count }, (_, n) => `task${n}`),
      { ...places[0], ...runOptions },
    );
    const began = Date.now();
    while ((await storage.store.recent(Number.MAX_SAFE_INTEGER)).length > 0) await sleep(500);
    const runs = await storage.store.summaries("");
    assert.deepEqual(
      runs.map(({ status }) => status),
      queued.map(() => "succeeded"),
    );
    return { runs, seconds: (Math.max(...runs.map(({ ended_at: at }) => Date.parse(at))) - began) / 1000 };
  }
  try {
    while ((await temporal.client.workflowService.describeTaskQueue(polling)).pollers.length < size) await sleep(250);
    return await work({ ...storage, address: store, place: places[0], workers, finish });
  } finally {
    await Promise.all(workers.map((worker) => worker.kill("SIGKILL") && once(worker, "exit")));
    await storage.close();
  }
}

async function throughput(size) {
  return withFleet(size, async ({ finish, address }) => {
    const { seconds } = await finish(TASKS);
    const rate = ((60 * TASKS) / seconds).toFixed(1);
    console.log(`Workers: ${size}; ${TASKS} tasks in ${seconds.toFixed(1)} s, ${rate} a minute; load ${loadavg()[0]}`);
    return address;
  });
}

async function takeover(signal) {
  await withFleet(2, async ({ finish, workers, place }) => {
    let signalledAt;
    onRequest = (worker, position) => {
      if (position === 3) signalledAt ??= workers[worker].kill(signal) && Date.now();
    };
    const { runs } = await finish(1);
    const claim = (await trace(runs[0].run, place)).findLast(({ type }) => type === "claimed");
    console.log(`${signal}: claimed by the other worker after ${((claim.at - signalledAt) / 1000).toFixed(1)} s`);
  });
}

/** Times the store with 1,000 open runs, each a copy of one real run. */
async function shareOfStore(address) {
  const [{ commits }] = await postgres.ask(
    address,
    "SELECT count(DISTINCT stamp)::integer AS commits FROM belay.events",
  );
  const { store, close } = await sharedStorage(address);
  const [done] = await store.summaries("");
  const [event] = (await store.chain(done.run)).events.slice(-3);
  console.log(
    `A run of ${SCRIPT.length} model calls: ${(commits / TASKS).toFixed(0)} commits; its summary has ${JSON.stringify(done).length} bytes`,
  );
  const batch = { events: [event], head: "", artifacts: new Map(), read: [], summary: { ...done, ended_at: null } };
  let began = performance.now();
  for (const seq of [1, 2, 3])
    await Promise.all(Array.from({ length: 1000 }, (_, n) => store.append(`open${n}`, { ...batch, seq })));
  console.log(`Commits a second, from one process: ${(3e6 / (performance.now() - began)).toFixed(0)}`);
  const sql =
    "EXPLAIN (ANALYZE, FORMAT JSON) SELECT summary FROM belay.runs WHERE ended IS NULL OR ended >= 0 ORDER BY key";
  const [{ "QUERY PLAN": plan }] = await postgres.ask(address, sql);
  began = performance.now();
  for (let look = 0; look < 20; look++) await store.recent(0);
  const lookMs = (performance.now() - began) / 20;
  console.log(`Polling 1,000 runs: ${lookMs.toFixed(0)} ms, of which the query ${plan[0]["Execution Time"]} ms`);
  await close();
}

try {
  console.log(`${availableParallelism()} cores, load ${loadavg()[0]}; the model is scripted, and takes ${MODEL_MS} ms`);
  const addresses = [await throughput(1), await throughput(2), await throughput(4)];
  for (const signal of ["SIGKILL", "SIGSTOP"]) await takeover(signal);
  await shareOfStore(addresses[0]);
} finally {
  model.close().closeAllConnections();
  await Promise.all([temporal.stop(), postgres.stop()]);
  rmSync(folder, { recursive: true, force: true });
}
