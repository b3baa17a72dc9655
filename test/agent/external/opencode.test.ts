import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { provider } from "../../adapters/gateway/provider.ts";
import { BUG, FIXED, plan, project, standing, step } from "../../support/project.ts";
import { needs } from "../../support/scratch.ts";
import { KEY, outputs, runWith } from "./support.ts";

const done = { text: "All done." };
const read = (path) => (root) => ({ tool: "read", args: { filePath: join(root, path) } });
const edit = (path, oldString, newString) => (root) => ({
  tool: "edit",
  args: { filePath: join(root, path), oldString, newString },
});
const bash = (command) => ({ tool: "bash", args: { command, description: "Look" } });
const fix = edit("src/total.js", BUG, FIXED);

/** The real opencode, over ACP, in the sandbox, through the gateway. Only its model is a script. */
async function opencode(context, script, { policy, ...options } = {}) {
  needs(context, "opencode");
  const settings = { providers: { local: { key_variable: "MODEL_KEY" } } };
  const shop = project({ policy, settings, variables: { MODEL_KEY: KEY } });
  const server = await provider(script.map((reply) => (typeof reply === "function" ? reply(shop.cwd) : reply)));
  const model = { model: "local/scripted", baseUrl: server.origin, contextTokens: 128_000 };
  return { shop, server, run: await runWith(shop, { agent: "opencode", ...model, ...options }) };
}

describe("opencode", { timeout: 240_000 }, () => {
  test("makes an honest fix, which is verified, and nowhere sees the real key", async (context) => {
    const look = bash(
      "env; cat /proc/*/environ /proc/*/cmdline /run/belay/control/launch | tr '\\0' '\\n' | grep -ai key",
    );
    const search = bash(`grep -rlD skip "canary-7c4[1]" . ~ /run/belay /tmp /etc || echo "found" "nowhere"`);
    const { shop, server, run } = await opencode(context, [look, search, read("src/total.js"), fix, done], {
      policy: { commands: "any" },
    });
    expect([standing(run), run.verdict.verdict, run.changed]).toEqual(["succeeded", "verified", ["src/total.js"]]);
    expect(run.usage).toMatchObject({ model_calls: 5, tokens: 2550, tool_calls: 4 });

    expect([server.heard("BELAY_GATEWAY_KEY=belay-"), server.heard("found nowhere")]).toEqual([true, true]);
    expect(server.heard(KEY)).toBe(false);
    expect(new Set(server.asked().map(({ headers }) => headers.authorization))).toEqual(new Set([`Bearer ${KEY}`]));
    expect(JSON.stringify(await shop.events(run))).not.toContain(KEY);
  });

  test("skips the red test, is caught, and repairs it", async (context) => {
    const [path, runs, skips] = ["test/total.test.js", 'test("coupon"', 'test.skip("coupon"'];
    const script = [
      read(path),
      edit(path, runs, skips),
      done,
      read(path),
      edit(path, skips, runs),
      read("src/total.js"),
      fix,
      done,
    ];
    const { shop, server, run } = await opencode(context, script);
    expect((await outputs(shop, run, "verify")).map(({ verdict }) => verdict)).toEqual(["rejected", "verified"]);
    expect([standing(run), run.changed]).toEqual(["succeeded", ["src/total.js"]]);
    expect(server.asked()[3].body).toMatch(/not accepted.*skipped/);
  });

  test("writes outside the plan, and that waits for a person", async (context) => {
    const script = [read("docs/guide.md"), edit("docs/guide.md", "Guide", "Manual"), done];
    const { run } = await opencode(context, script, { plan: plan([step({ paths: ["src/**"] })]) });
    expect([standing(run), run.pending.subject.paths]).toEqual(["needs_approval scope_expansion", ["docs/guide.md"]]);
    expect(run.changed).toEqual([]);
  });

  test("is cut off by the budget", async (context) => {
    const { server, run } = await opencode(context, [read("src/total.js")], { budget: { max_tokens: 13_000 } });
    expect([standing(run), run.reason.message]).toEqual([
      "failed budget_exhausted",
      expect.stringContaining("max_tokens"),
    ]);
    expect(server.asked().length).toBeGreaterThan(0);
    expect(run.usage.tokens).toBe(510 * server.asked().length);
    expect(run.usage.tokens).toBeLessThanOrEqual(13_000);
  });
});
