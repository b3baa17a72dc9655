import { spawnSync } from "node:child_process";
import { chmodSync, existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { needs, scratch, writeFiles } from "../support/scratch.ts";

const SCRIPT = readFileSync(join(import.meta.dirname, "../../scripts/set-up.mjs"), "utf8");

/** A built clone, for a user who is not root, on a machine that lacks bubblewrap. Its `sudo` only leaves a file. */
function cloneWithoutSandbox() {
  const cwd = scratch();
  writeFiles(cwd, {
    "scripts/set-up.mjs": SCRIPT,
    "user.cjs": "process.getuid = () => 1000;",
    "bin/apt-get": "#!/bin/sh\n",
    "bin/sudo": '#!/bin/sh\necho "$@" > ran\n',
    "src/index.ts": "",
    "node_modules/vitest": "",
    "dist/BUNDLED-LICENSES.txt": "",
  });
  for (const name of ["apt-get", "sudo"]) chmodSync(join(cwd, "bin", name), 0o755);
  symlinkSync("/bin/sh", join(cwd, "bin/sh"));
  const line = `PATH=${cwd}/bin '${process.execPath}' -r ./user.cjs scripts/set-up.mjs`;
  return { cwd, line, hasRunSudo: () => existsSync(join(cwd, "ran")) };
}

test.runIf(process.platform === "linux")("with no terminal, set-up prints the sudo command and does not run it", () => {
  const { cwd, line, hasRunSudo } = cloneWithoutSandbox();
  const { status, stderr } = spawnSync("sh", ["-c", line], { cwd, input: "y\n", encoding: "utf8" });
  expect([status, hasRunSudo()]).toEqual([1, false]);
  expect(stderr).toMatch(/sudo sh -c 'apt-get .* bubblewrap'/);
});

test.runIf(process.platform === "linux").for([
  ["y", true],
  ["", false],
])("at a terminal, the answer %j decides whether sudo runs", ([answer, runs], context) => {
  needs(context, "script");
  const { cwd, line, hasRunSudo } = cloneWithoutSandbox();
  const { stdout } = spawnSync("script", ["-qc", line, "/dev/null"], { cwd, input: `${answer}\n`, encoding: "utf8" });
  expect([stdout.includes("[y/N]"), hasRunSudo()]).toEqual([true, runs]);
});
