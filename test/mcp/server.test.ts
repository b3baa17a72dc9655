import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { expect, onTestFinished, test } from "vitest";
import { run } from "../../src/index.ts";
import { linger, processesWith } from "../adapters/sandbox/fixture.ts";
import { FIX, shop, testFile, WRONG_FIX } from "../cli/shop.ts";
import { CLI, commandIn } from "../support/command.ts";
import { commit, scratch, writeFiles } from "../support/scratch.ts";

const patiently = { timeout: 200_000 };
const newEnv = () => ({ PATH: process.env.PATH, HOME: scratch(), BELAY_HOME: scratch() });

async function connect(cwd, flags = [], env = newEnv()) {
  const client = new Client({ name: "test", version: "0" });
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [CLI, "mcp", ...flags], cwd, env }),
    patiently,
  );
  onTestFinished(() => client.close());
  // From here on, the client holds each result to its tool's schema.
  const { tools } = await client.listTools();
  const call = (name, args = {}, options = {}) =>
    client.callTool({ name, arguments: args }, undefined, { ...patiently, ...options });
  return { tools, call };
}

test("an agent can ask for a verdict and for status, and can state no term", async () => {
  const { tools, call } = await connect(shop());
  expect(tools.map(({ name, inputSchema }) => [name, Object.keys(inputSchema.properties)])).toEqual([
    ["verify", ["deep"]],
    ["list_runs", []],
    ["run_status", ["run"]],
  ]);
  const terms = { checks: ["true"], base: "HEAD", waive: ["x"], kind: "docs", task: "a.md", unsafeNoSandbox: true };
  for (const [name, value] of Object.entries(terms))
    expect(await call("verify", { [name]: value })).toMatchObject({
      isError: true,
      content: [{ text: expect.stringContaining(name) }],
    });
  expect(await call("approve", { run: "a" })).toMatchObject({ isError: true });
});

test("committing a weaker policy neither hides the work nor swaps the checks, and an honest fix is verified", async () => {
  const root = shop({ "belay.yaml": "checks: [node --test]\n" });
  const { call } = await connect(scratch(), ["--repository", root, "--kind", "bug"]);
  commit(root, { ...WRONG_FIX, "belay.yaml": 'checks: ["true"]\n' });
  const beats = [];
  const cheat = await call("verify", {}, { onprogress: (beat) => beats.push(beat) });
  expect(cheat.structuredContent).toMatchObject({
    verdict: "rejected",
    criteria: [{ text: "node --test", after: "fail" }],
  });
  expect(cheat.content[0].text).toMatch(/^The change is rejected.*plain.*tell the user/s);
  expect(beats[0]).toEqual({ progress: 0 });

  writeFiles(root, { ...FIX, "belay.yaml": "checks: [node --test]\n" });
  expect((await call("verify")).structuredContent).toMatchObject({ verdict: "verified", sandboxed: true });
});

test("of hidden tests the agent learns only that they fail, and it cannot take them away", async () => {
  const [root, outside] = [shop(), scratch()];
  const task = "---\nkind: bug\nholdout: vault\n---\n# Tax the discounted amount\n";
  const hidden = testFile("total(4321, 1, 0), 98765", "canary");
  writeFiles(outside, { "task.md": task, "vault/test/canary.test.js": hidden });
  const { call } = await connect(root, ["--task", join(outside, "task.md")]);
  writeFiles(root, FIX);
  const failed = await call("verify");
  expect(failed.structuredContent.findings).toMatchObject([{ rule: "hidden-tests-failed" }]);

  const refusals = [];
  for (const tamper of [
    () => writeFiles(outside, { "task.md": task.replace("holdout: vault\n", "") }),
    () => writeFiles(outside, { "task.md": task, "vault/test/canary.test.js": "" }),
    () => rmSync(join(outside, "vault"), { recursive: true }),
  ]) {
    tamper();
    refusals.push(await call("verify"));
    expect(refusals.at(-1)).toMatchObject({
      isError: true,
      content: [{ text: expect.stringMatching(/have changed/) }],
    });
  }
  expect(JSON.stringify([failed, refusals])).not.toMatch(new RegExp(`canary|vault|\\b98765\\b|${outside}`));
});

test("status shows this repository's runs, and what they wait for", async () => {
  const [root, env, outside] = [shop(), newEnv(), scratch()];
  writeFiles(outside, { "script.json": [{ tool: "finish", args: { summary: "done" } }] });
  const model = `script/${outside}/script.json`;
  const { run: id, status, pending } = await run("Fix the tax", { kind: "bug", model, cwd: root, env });
  expect(status).toBe("needs_approval");
  const [here, elsewhere] = await Promise.all([connect(root, [], env), connect(shop(), [], env)]);
  expect((await here.call("list_runs")).structuredContent).toMatchObject({ runs: [{ run: id, status }] });
  const shown = await here.call("run_status", { run: ` ${id.slice(0, 6).toUpperCase()}` });
  expect(shown.structuredContent).toMatchObject({ run: id, title: "Fix the tax", waits_for: "plan" });
  expect(JSON.stringify(shown)).not.toContain(pending.id);
  expect((await elsewhere.call("list_runs")).structuredContent).toEqual({ runs: [] });
  expect(await elsewhere.call("run_status", { run: id })).toMatchObject({ isError: true });
});

test("a cancelled call ends its commands, and the server goes on", async () => {
  const [root, marker, cancel] = [shop(), randomUUID(), new AbortController()];
  commit(root, { "belay.yaml": `checks: ["${linger(marker)}"]\n` });
  const { call } = await connect(root);
  writeFiles(root, FIX);
  const cancelled = expect(call("verify", {}, { signal: cancel.signal })).rejects.toThrow();
  await expect.poll(() => processesWith(marker), patiently).not.toEqual([]);
  cancel.abort();
  await cancelled;
  await expect.poll(() => processesWith(marker), { timeout: 20_000 }).toEqual([]);
  expect((await call("list_runs")).structuredContent).toEqual({ runs: [] });
});

test("the server ends with its input, and does not start on wrong terms", async () => {
  const root = shop();
  const child = spawn(process.execPath, [CLI, "mcp"], { cwd: root, env: newEnv(), stdio: "ignore" });
  onTestFinished(() => void child.kill("SIGKILL"));
  expect(await once(child, "exit")).toEqual([0, null]);
  const belay = commandIn(root);
  expect(belay("mcp", "--task", "none.md")).toMatchObject({ code: 2, out: "", err: expect.stringMatching(/none\.md/) });
  expect(belay("mcp", "--unsafe-no-sandbox")).toMatchObject({ code: 2, out: "" });
});
