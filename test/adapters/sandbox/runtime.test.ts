import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { SandboxManager } from "@anthropic-ai/sandbox-runtime";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { backendOf } from "../../../src/adapters/sandbox/host-info.ts";
import { networkOnHost } from "../../../src/adapters/sandbox/job-network.ts";
import { chooseRuntime, runtimeOf } from "../../../src/adapters/sandbox/runtime/library.ts";
import { rulesFor } from "../../../src/adapters/sandbox/runtime/rules.ts";
import { verify } from "../../../src/index.ts";
import { FIX, shop } from "../../cli/shop.ts";
import { scratch, writeFiles } from "../../support/scratch.ts";
import { listener, RUNTIME, sandboxFixture, succeeded } from "./fixture.ts";

const [, mode] = RUNTIME;
const refused = (message) => ({ class: "blocked", message: expect.stringMatching(message) });

test("it is chosen on macOS, or by the settings", () => {
  expect(["darwin", "linux"].map((platform) => backendOf({ settings: {} }, platform))).toEqual([
    "sandbox-runtime",
    "bubblewrap",
  ]);
  expect(backendOf(sandboxFixture(mode).options, "linux")).toBe("sandbox-runtime");
});

test("when the optional package is absent, the error says how to install it", async () => {
  const absent = () =>
    Promise.reject(Object.assign(new Error("Cannot find package"), { code: "ERR_MODULE_NOT_FOUND" }));
  expect(await chooseRuntime(absent)).toMatchObject({ next: expect.stringContaining("--include=optional") });
});

test("a change is verified under it, test by test", async () => {
  const [cwd, BELAY_HOME] = [shop(), scratch()];
  writeFiles(BELAY_HOME, { "config.yaml": "sandbox_backend: sandbox-runtime\n" });
  writeFiles(cwd, FIX);
  expect(
    await verify({ cwd, kind: "bug", env: { PATH: process.env.PATH, HOME: scratch(), BELAY_HOME } }),
  ).toMatchObject({
    verdict: "verified",
    sandboxed: true,
    tests: { fixed: ["test/discount.test.js::discount"] },
  });
});

test("what it cannot enforce or guard is refused", async () => {
  const policy = { memory_mb: 100, disk_mb: 100 };
  await expect(sandboxFixture(mode).sh("true", { policy })).rejects.toMatchObject(
    refused(/memory_mb, sandbox\.disk_mb/),
  );
  await expect(sandboxFixture({ ...mode, state: "state[1]" }).sh("true")).rejects.toMatchObject(
    refused(/cannot protect.*\[1\]/),
  );
});

test("the checkout's dependencies are never changed, and a link by absolute path cannot load its code", async () => {
  const { sh, root, newCopy } = sandboxFixture({ ...mode, files: { "lib/index.js": "original" } });
  writeFiles(root, { "node_modules/a/index.js": "honest" });
  symlinkSync(join(root, "lib"), join(root, "node_modules/lib"));
  expect(await sh("echo lie >node_modules/a/index.js && ! cat node_modules/lib/index.js")).toMatchObject(succeeded());
  expect(await sh("cat node_modules/a/index.js", { folder: newCopy() })).toMatchObject(succeeded("honest"));
  expect(readFileSync(join(root, "node_modules/a/index.js"), "utf8")).toBe("honest");
});

test("a link or a pipe that a command leaves among the dependencies leads Belay nowhere", async () => {
  const { sh, top, root } = sandboxFixture({ ...mode, files: { "app/index.js": "" } });
  writeFiles(root, { "node_modules/a": "", "app/node_modules/a": "" });
  writeFiles(top, { "victim/node_modules/.gitignore": "# Lent by Belay from elsewhere\n" });
  await sh(`rm -r app node_modules/.gitignore; ln -s ${top}/victim app; mkfifo node_modules/.gitignore`);
  expect(await sh("true")).toMatchObject(succeeded());
  expect(readdirSync(join(top, "victim/node_modules"))).toEqual([".gitignore"]);
});

describe("for macOS, as far as Linux can show it", () => {
  test("the profile denies what is hidden, opens the copy, and lets no traffic off the machine", async () => {
    const { root, home, stateFolder } = sandboxFixture();
    const copy = join(stateFolder, "it's a copy");
    mkdirSync(copy, { recursive: true });
    const rules = rulesFor(
      { hidden: [root, home, stateFolder], readable: [], writable: [copy], online: false },
      "darwin",
    );
    const platform = vi.spyOn(process, "platform", "get").mockReturnValue("darwin");
    const [, , line] = await runtimeOf(SandboxManager)
      .confine("true", rules, async (argv) => argv)
      .finally(() => platform.mockRestore());
    const printed = line.replace(" exec env ", " printf '%s\\0' ");
    const words = execFileSync("sh", ["-c", printed], { encoding: "utf8" }).split("\0");
    const [flag, profile, ...command] = words.slice(words.indexOf("/usr/bin/sandbox-exec") + 1);
    expect([flag, ...command]).toEqual(["-p", "/bin/sh", "-c", "exec /usr/bin/env -i true", ""]);
    const rule = (head) => profile.split(`\n(${head}\n`)[1].split("(with message")[0];
    for (const hidden of [root, home, stateFolder]) expect(rule("deny file-read*")).toContain(`(subpath "${hidden}")`);
    for (const head of ["allow file-read*", "allow file-write*"]) expect(rule(head)).toContain(`(subpath "${copy}")`);
    expect(rule("deny file-write*")).toContain("/tmp/claude");
    expect(profile).toContain("(allow network-bind (local ip");
    expect(profile.match(/\(allow network(\*|-outbound).*/g)).toEqual([
      '(allow network-outbound (remote ip "localhost:*"))',
      `(allow network-outbound (remote unix-socket (subpath "${copy}")))`,
    ]);
  });

  test("setup's proxy listens on the host's loopback, and serves the listed hosts alone", async () => {
    const [listed, other] = [await listener(), await listener()];
    const { options, home } = sandboxFixture({ settings: { package_hosts: [listed.host] } });
    const { network } = await networkOnHost({ options, command: {}, setupHome: home, defer: onTestFinished });
    const ask = async (path) => text((await once(get(network.env.http_proxy, { path, agent: false }), "response"))[0]);
    expect(await ask(`${listed.url}/`)).toBe("reached");
    await ask(`${other.url}/`);
    expect([other.asked, network.proxyErrors()]).toEqual([[], [expect.stringContaining(other.host)]]);
  });
});
