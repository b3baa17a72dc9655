import { join } from "node:path";
import { expect, test } from "vitest";
import { chooseBubblewrap, diagnose } from "../../../src/adapters/sandbox/bwrap-detection.ts";
import { isOnWindowsDrive } from "../../../src/adapters/sandbox/wsl.ts";
import { programs, sandboxFixture, succeeded } from "./fixture.ts";

const diagnosis = (message, next) => ({ message: expect.stringMatching(message), next: expect.stringMatching(next) });

test("a working sandbox has nothing to report, with overlays or without", async () => {
  expect(await sandboxFixture().sandbox.probe()).toBeUndefined();
  expect(await chooseBubblewrap(sandboxFixture({ overlays: false }).options)).toMatchObject({ overlays: false });
});

test("with no bubblewrap nothing runs, unless the user has asked for no sandbox", async () => {
  const { open, top } = sandboxFixture();
  const env = { PATH: programs(join(top, "bin"), { git: `PATH=${process.env.PATH} exec git "$@"` }) };
  const { sandbox, sh } = open({ env });
  expect(await sandbox.probe()).toEqual(diagnosis(/not on the PATH/, /apt install bubblewrap/));
  await expect(sh("true")).rejects.toMatchObject({ class: "blocked", code: "sandbox_unavailable" });
  const unsafe = open({ env, unsafe: true });
  expect(await unsafe.sandbox.probe()).toBeUndefined();
  expect(await unsafe.sh("true")).toMatchObject(succeeded());
});

test("a bubblewrap that fails is quoted", async () => {
  const { open, top } = sandboxFixture();
  const bin = programs(join(top, "bin"), { bwrap: "echo 'bwrap: Unknown option --disable-userns' >&2; exit 1" });
  expect(await open({ env: { PATH: bin } }).sandbox.probe()).toEqual(
    diagnosis(/0\.8 or later.*--disable-userns/, /newer/),
  );
});

test("a copy that cannot be mounted is an error, and no exit code", async () => {
  const { sh, top } = sandboxFixture();
  const failure = { code: "sandbox_unavailable", message: expect.stringContaining("missing") };
  await expect(sh("true", { folder: join(top, "missing") })).rejects.toMatchObject(failure);
});

test("another system is told to use Linux", async () => {
  expect(await chooseBubblewrap(sandboxFixture().options, "darwin")).toEqual(
    diagnosis(/needs Linux/, /--unsafe-no-sandbox/),
  );
});

const APPARMOR = { "kernel.apparmor_restrict_unprivileged_userns": "1" };
test.each([
  ["loopback: Failed RTM_NEWADDR: Operation not permitted", APPARMOR, /AppArmor/, /bwrap-userns-restrict/],
  ["setting up uid map: Permission denied", APPARMOR, /AppArmor/, /apparmor_parser/],
  ["No permissions to create new namespace", { "kernel.unprivileged_userns_clone": "0" }, /turned off/, /clone=1/],
  ["Creating new namespace failed (ENOSPC)", { "user.max_user_namespaces": "0" }, /turned off/, /max_user_namespaces=/],
  ["Can't mount proc on /newroot/proc: Operation not permitted", {}, /container/, /systempaths/],
  ["Creating new namespace failed", { "kernel.osrelease": "4.4.0-19041-Microsoft" }, /WSL 1/, /--set-version NAME 2/],
  ["Can't mount proc", { "kernel.osrelease": "5.15.153.1-microsoft-standard-WSL2" }, /container/, /systempaths/],
  ["Can't find source path /data: Permission denied", APPARMOR, /did not start.*\/data/, /is readable/],
])("%s", (stderr, sysctls, message, next) => {
  expect(diagnose(`bwrap: ${stderr}`, (name) => sysctls[name] ?? "")).toEqual(diagnosis(message, next));
});

test.each([
  ["/mnt/c/Users/a/shop", "5.15.153.1-microsoft-standard-WSL2", true],
  ["/mnt/d", "4.19.128-microsoft-standard", true],
  ["/mnt/wsl/shop", "5.15.153.1-microsoft-standard-WSL2", false],
  ["/home/a/shop", "5.15.153.1-microsoft-standard-WSL2", false],
  ["/mnt/c/shop", "6.8.0-45-generic", false],
])("%s under the kernel %s is on a drive of Windows: %s", (folder, kernel, expected) => {
  expect(isOnWindowsDrive(folder, kernel)).toBe(expected);
});
