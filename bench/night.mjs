// Works through a queue at concurrency 4, kills the worker with SIGKILL at random instants, and checks every run.
// The last worker lives for the second half of the queue, and its memory is read after each run.
// Usage: node bench/night.mjs [TASKS] [KILLS]
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { diff, enqueue, listRuns, trace } from "../dist/index.js";
import { positionIn, scriptedModel } from "./model.mjs";
import { makeRepository } from "./repository.mjs";

const [TASKS = 200, KILLS = 20] = process.argv.slice(2).map(Number);
const CLI = join(import.meta.dirname, "../dist/cli.js");
const MAX_GROWTH = 1.15;

// Appending is not idempotent, so a command that took effect twice would show in the diff.
const scriptOf = (task) => [
  ["run_command", { command: `sh append.sh ${task}` }],
  ["write_file", { path: "done", content: `${task}\n` }],
  ["finish", { summary: "Done" }],
];
const requests = new Map();
const model = await scriptedModel((messages) => {
  const [task] = /task\d+/.exec(messages[1].content);
  requests.set(task, (requests.get(task) ?? 0) + 1);
  return scriptOf(task)[positionIn(messages)];
});

const folder = mkdtempSync(join(tmpdir(), "belay-night-"));
const cwd = makeRepository(join(folder, "repository"), {
  "belay.yaml": 'checks: ["test -f done"]\ncommands: ["sh append.sh "]',
  "append.sh": 'echo "$1" >> log.txt',
});
const place = { cwd, env: { ...process.env, BELAY_HOME: join(folder, "state") } };
const tasks = Array.from({ length: TASKS }, (_, index) => `task${index}`);
await enqueue(tasks, { ...place, ...model, kind: "bug", yes: true });

/** Runs a worker, and kills it at a random instant after `share` runs. Returns its memory (MB) and open files. */
async function worker(share) {
  const args = [CLI, "work", "--until-empty", "--concurrency", "4"];
  const child = spawn(process.execPath, args, { ...place, stdio: ["ignore", "ignore", "pipe"] });
  const [exit, memory, files] = [once(child, "exit"), [], []];
  for await (const line of createInterface(child.stderr)) {
    if (!line.includes(" succeeded: ")) continue;
    try {
      files.push(readdirSync(`/proc/${child.pid}/fd`).length);
      memory.push(Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, "utf8"))[1]) / 1000);
    } catch {
      // The worker has just exited.
    }
    if (memory.length === share) setTimeout(() => child.kill("SIGKILL"), Math.random() * 1000);
  }
  const [code, signal] = await exit;
  assert.ok(share ? signal : code === 0, `a worker ended with ${signal ?? code}`);
  return { memory, files };
}

for (let kill = 1; kill <= KILLS; kill++) {
  await worker(Math.ceil(TASKS / KILLS / 4));
  console.error(`${kill} of ${KILLS} kills`);
}
const { memory, files } = await worker(0);

const runs = await listRuns(place);
assert.deepEqual(runs.map(({ title }) => title).sort(), tasks.toSorted());
let caught = 0;
for (const { run, title, status, usage } of runs) {
  const events = await trace(run, place);
  const outputs = (effect) =>
    events.filter(({ response }) => response?.effect === effect).map(({ response }) => response.output);
  const interrupted = outputs("tool").filter((output) => output.status === "unknown").length;
  assert.equal(status, "succeeded");
  assert.deepEqual(String((await diff(run, place)).patch).match(/^\+task.*/gm), [`+${title}`, `+${title}`]);
  assert.deepEqual(
    [outputs("model").length, outputs("tool").length],
    [3 + interrupted, 3 + interrupted],
    "a finished call was made again",
  );
  assert.ok(requests.get(title) <= usage.model_calls, "a request was not paid for");
  caught += interrupted + events.filter(({ type }) => type === "unknown").length;
}
const quarters = (values) =>
  [0, 1, 2, 3].map((index) => {
    const part = values.slice((index * values.length) / 4, ((index + 1) * values.length) / 4);
    return Math.round(part.toSorted((a, b) => a - b)[part.length >> 1]);
  });
console.log(
  `${TASKS} tasks, ${KILLS} kills, ${caught} effects cut short: each task succeeded once, and nothing was repeated.`,
);
console.log(
  `The last worker did ${memory.length} runs. By quarter: ${quarters(memory).join(", ")} MB; ${quarters(files).join(", ")} open files.`,
);
assert.ok(quarters(memory)[3] <= MAX_GROWTH * quarters(memory)[1], "memory grew");
rmSync(folder, { recursive: true });
