// Measures the time that the sandbox adds to a command. Usage: node bench/sandbox.mjs [ROUNDS]
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { openSandbox } from "../dist/adapters/sandbox/sandbox.js";
import { Settings } from "../dist/domain/settings.js";

const rounds = Number(process.argv[2] ?? 100);
const top = realpathSync(mkdtempSync(join(tmpdir(), "belay-bench-")));
const [root, folder, stateFolder] = ["checkout", "copy", "state"].map((name) => join(top, name));
for (const path of [join(root, "node_modules/a"), folder]) mkdirSync(path, { recursive: true });
writeFileSync(join(root, ".gitignore"), "node_modules\n");
execFileSync("git", ["init", "-q"], { cwd: root });

for (const unsafe of [false, true]) {
  const sandbox = openSandbox({ root, stateFolder, settings: Settings.parse({}), env: process.env, unsafe });
  const command = { folder, policy: {}, timeoutMs: 60_000, services: [], argv: ["true"] };
  const times = [];
  for (let round = 0; round <= rounds; round++) {
    const began = performance.now();
    const { end, exitCode, output } = await sandbox.run(command, new AbortController().signal);
    if (end !== "exited" || exitCode !== 0) throw new Error(`${end} ${exitCode}: ${output}`);
    times.push(Math.round(performance.now() - began));
  }
  const first = times.shift();
  times.sort((a, b) => a - b);
  const at = (share) => times[Math.floor(share * (rounds - 1))];
  console.log(`${unsafe ? "no sandbox" : "sandbox"}: first ${first} ms, then median ${at(0.5)} ms, p95 ${at(0.95)} ms`);
}
rmSync(top, { recursive: true });
