import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { bwrapArguments } from "../../../src/adapters/sandbox/bwrap.ts";
import { writeFiles } from "../../support/scratch.ts";
import { SANDBOXES, sandboxFixture, succeeded } from "./fixture.ts";

describe("the argument list", () => {
  const cell = { mounts: [], cwd: "/repo", uid: 1000, gid: 1000, memoryMountBytes: 4096 };

  test("unshares everything, and ends by closing what bubblewrap leaves open", () => {
    const line = bwrapArguments({ ...cell, mounts: [{ kind: "memory", target: "/tmp" }] }).join(" ");
    const demands = ["--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop ALL", "--clearenv"];
    for (const demand of [...demands, "--die-with-parent", "--new-session"]) expect(line).toContain(demand);
    expect(line).toMatch(
      /--size 4096 --tmpfs \/tmp --remount-ro \/proc --remount-ro \/dev --remount-ro \/ --chdir \/repo$/,
    );
  });

  test("never lets a mount hide one that lies inside it", () => {
    const path = fc
      .array(fc.constantFrom("a", "b"), { minLength: 1, maxLength: 4 })
      .map((parts) => `/${parts.join("/")}`);
    const property = fc.property(fc.uniqueArray(path), (targets) => {
      const args = bwrapArguments({
        ...cell,
        mounts: targets.map((target) => ({ kind: "read", source: "s", target })),
      });
      for (const outer of targets)
        for (const inner of targets.filter((target) => target.startsWith(`${outer}/`)))
          expect(args.indexOf(outer)).toBeLessThan(args.indexOf(inner));
    });
    fc.assert(property, { seed: 1 });
  });
});

test("a command is not root, has no capability, and can make no namespace", async () => {
  const { output } = await sandboxFixture().sh(
    "id -un; grep -e CapEff -e CapBnd -e NoNewPrivs /proc/self/status; unshare -U true || echo no",
  );
  expect(output).toMatch(/^belay\nCapEff:\s0+\nCapBnd:\s0+\nNoNewPrivs:\s1\n.*\nno\n$/);
});

test("only the copy and the sized places can be written, and /proc/sys is not one", async () => {
  const places = "/ /usr /etc /dev /proc/sys/kernel/hostname /run/belay/control . /tmp /var/tmp /dev/shm $HOME";
  const { output } = await sandboxFixture().sh(`for at in ${places}; do [ -w $at ] && echo $at; done`);
  expect(output.split("\n")).toEqual([".", "/tmp", "/var/tmp", "/dev/shm", "/run/belay/home", ""]);
});

test("a command owns none of the host's devices", async () => {
  const { output } = await sandboxFixture().sh("echo >/dev/null && stat -c '%d:%i %U' /dev/null");
  const { dev, ino } = statSync("/dev/null");
  expect(output).toMatch(/^\d+:\d+ \w+\n$/);
  expect(output).not.toBe(`${dev}:${ino} belay\n`);
});

describe.each(SANDBOXES)("%s", (_name, mode) => {
  test.each(["node_modules", "packages", "packages/a/node_modules", ".git"])(
    "a symlink planted at %s makes nothing on the host",
    async (planted) => {
      const { sh, top, root, copy } = sandboxFixture({ ...mode, files: { "packages/a/index.js": "" } });
      writeFiles(root, { "node_modules/x/index.js": "", "packages/a/node_modules/y/index.js": "" });
      const victim = join(top, "victim");
      mkdirSync(join(victim, "a"), { recursive: true });
      const gitFolder = join(root, ".git");
      // bubblewrap has the host's root at /oldroot while it mounts.
      for (const target of [victim, `/oldroot${victim}/new`]) {
        writeFiles(copy, { "packages/keep": "" });
        execFileSync("rm", ["-rf", join(copy, planted)]);
        symlinkSync(target, join(copy, planted));
        expect(await sh("true", { gitFolder })).toMatchObject(succeeded());
        expect(readdirSync(victim, { recursive: true })).toEqual(["a"]);
        execFileSync("rm", [join(copy, planted)]);
      }
    },
  );
});
