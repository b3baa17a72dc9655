// Kills the built command with SIGKILL at random instants, resumes it, and checks each run's end.
// Usage: node bench/soak.mjs [KILLS]
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { diff, listRuns, trace } from "../dist/index.js";
import { positionIn, scriptedModel } from "./model.mjs";
import { makeRepository } from "./repository.mjs";

const KILLS = Number(process.argv[2] ?? 200);
const CLI = join(import.meta.dirname, "../dist/cli.js");
const ROUNDS = [1, 2, 3, 4, 5, 6];

// Neither the command nor the edit is idempotent, so one that took effect twice would show in the diff.
const SCRIPT = [
  ...ROUNDS.flatMap((round) => [
    ["run_command", { command: `sh append.sh ${"abcdefg"[round]}` }],
    ["edit_file", { path: "notes.txt", old_text: "end", new_text: `note ${round}\nend` }],
  ]),
  ["write_file", { path: "done", content: "yes\n" }],
  ["finish", { summary: "Done" }],
];

let requests = 0;
const { model, baseUrl } = await scriptedModel((messages) => {
  requests++;
  return SCRIPT[positionIn(messages)];
});

const folder = mkdtempSync(join(tmpdir(), "belay-soak-"));
const cwd = makeRepository(join(folder, "repository"), {
  "belay.yaml": 'checks: ["test -f done"]\ncommands: ["sh append.sh "]\nbudget: { max_model_calls: 500 }',
  "append.sh": 'echo "$1" >> log.txt; echo "appended $1"',
  "notes.txt": "end\n",
});
const RUN = ["run", "Finish it", "--kind", "bug", "--yes", "--model", model, "--base-url", baseUrl];

/** Drives one run to its end. Each process is killed after a random share of `lifeMs`, if it lasts that long. */
async function soak(name, lifeMs) {
  const place = { cwd, env: { ...process.env, BELAY_HOME: join(folder, name) } };
  let [kills, run] = [0, undefined];
  requests = 0;
  while (!run || run.status === "interrupted") {
    const child = spawn(process.execPath, [CLI, ...(run ? ["resume", run.run] : RUN)], {
      ...place,
      stdio: ["ignore", "ignore", "pipe"],
    });
    const timer = lifeMs && setTimeout(() => child.kill("SIGKILL"), Math.random() * lifeMs);
    const [errors, [code, signal]] = await Promise.all([child.stderr.toArray(), once(child, "exit")]);
    clearTimeout(timer);
    assert.ok(signal || code === 0, `exit ${code} in ${place.env.BELAY_HOME}:\n${errors.join("")}`);
    [run] = await listRuns(place);
    // A kill before the first event proves nothing, and is not counted.
    if (signal && run) kills++;
  }
  const events = await trace(run.run, place);
  const outputs = (effect) =>
    events.filter(({ response }) => response?.effect === effect).map(({ response }) => response.output);
  const interrupted = outputs("tool").filter(({ status }) => status === "unknown").length;
  assert.equal(run.status, "succeeded");
  assert.equal(outputs("model").length - interrupted, SCRIPT.length, "a finished model call was made again");
  assert.equal(outputs("tool").length - interrupted, SCRIPT.length, "a finished tool call was made again");
  assert.ok(requests <= run.usage.model_calls, "a request was not paid for");
  const caught = events.filter(({ type }) => type === "unknown").length + interrupted;
  return { kills, caught, patch: String((await diff(run.run, place)).patch) };
}

const began = performance.now();
const whole = await soak("whole", 0);
const lifeMs = (performance.now() - began) * 0.6;
const total = { runs: 0, kills: 0, caught: 0 };
while (total.kills < KILLS) {
  const { kills, caught, patch } = await soak(`cut-${total.runs++}`, lifeMs);
  assert.equal(patch, whole.patch);
  total.kills += kills;
  total.caught += caught;
  console.error(`${total.kills} of ${KILLS} kills`);
}
console.log(
  `${total.kills} kills in ${total.runs} runs, ${total.caught} of them inside an effect: each run ended with the same diff, and repeated nothing.`,
);
rmSync(folder, { recursive: true });
