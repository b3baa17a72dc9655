// Times `belay verify` on a source-only bug fix against running the tests by hand on fresh checkouts before and after.
// The two take turns, so that other load on the machine falls on both, and Belay starts each round with no cache.
//
//   node bench/verify.mjs [--rounds 5] [--seconds 3]
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";

const CLI = fileURLToPath(new URL("../dist/cli.js", import.meta.url));
const MAX_RATIO = 1.15;
const CHECK = "node --test";
const TESTS = 30;

const { values } = parseArgs({
  options: { rounds: { type: "string", default: "5" }, seconds: { type: "string", default: "3" } },
});
const msEach = (1000 * Number(values.seconds)) / TESTS;

/** Each test does this besides asserting. `computing` counts processor time, so load makes it last longer. */
const SUITES = {
  waiting: `await new Promise((resolve) => setTimeout(resolve, ${msEach}));`,
  computing: `const start = process.cpuUsage(); while (process.cpuUsage(start).user < ${msEach * 1000}) new Array(1e5).fill(0);`,
};

const scratch = mkdtempSync(join(tmpdir(), "belay-bench-"));
const fresh = () => mkdtempSync(join(scratch, "dir-"));
const git = (cwd, ...args) =>
  execFileSync("git", ["-c", "user.name=bench", "-c", "user.email=bench@example.invalid", ...args], {
    cwd,
    stdio: "pipe",
  });

function commit(repository, files) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(repository, path)), { recursive: true });
    writeFileSync(join(repository, path), text);
  }
  git(repository, "add", "-A");
  git(repository, "commit", "-qm", "step");
}

function project(work) {
  const repository = fresh();
  git(repository, "init", "-q");
  const tests = Array.from(
    { length: TESTS },
    (_, n) => `test("clamps ${n}", async () => { ${work} assert.equal(clamp(${n - 1}), ${Math.max(0, n - 1)}); });\n`,
  );
  const imports =
    'import assert from "node:assert";\nimport test from "node:test";\nimport { clamp } from "../src/clamp.mjs";\n';
  commit(repository, {
    "src/clamp.mjs": "export const clamp = (n) => n;\n",
    "test/clamp.test.mjs": imports + tests.join(""),
  });
  commit(repository, { "src/clamp.mjs": "export const clamp = (n) => Math.max(0, n);\n" });
  return repository;
}

function byHand(repository) {
  for (const ref of ["HEAD^", "HEAD"]) {
    const copy = fresh();
    git(copy, "clone", "-q", "--no-checkout", repository, ".");
    git(copy, "checkout", "-q", ref);
    spawnSync(CHECK, { cwd: copy, shell: true, stdio: "ignore" });
  }
}

function byBelay(repository) {
  const args = [CLI, "verify", "--base", "HEAD^", "--head", "HEAD", "--kind", "bug", "--check", CHECK];
  execFileSync(process.execPath, args, {
    cwd: repository,
    env: { ...process.env, BELAY_HOME: fresh() },
    stdio: "pipe",
  });
}

function secondsOf(work) {
  const start = performance.now();
  work();
  return (performance.now() - start) / 1000;
}

const median = (numbers) => numbers.toSorted((a, b) => a - b)[Math.floor(numbers.length / 2)];

try {
  for (const [name, work] of Object.entries(SUITES)) {
    const repository = project(work);
    const rounds = Array.from({ length: Number(values.rounds) }, () => ({
      hand: secondsOf(() => byHand(repository)),
      belay: secondsOf(() => byBelay(repository)),
    }));
    const ratios = rounds.map(({ hand, belay }) => belay / hand);
    const [hand, belay] = ["hand", "belay"].map((side) => median(rounds.map((round) => round[side])).toFixed(1));
    const [low, middle, high] = [Math.min(...ratios), median(ratios), Math.max(...ratios)].map((each) =>
      each.toFixed(2),
    );
    console.log(`${name} suite: ${hand} s by hand, ${belay} s by verify; ratio ${middle} (${low} to ${high})`);
    if (median(ratios) > MAX_RATIO) process.exitCode = 1;
  }
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
