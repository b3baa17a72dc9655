import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { CHECK, project, standing } from "../../support/project.ts";
import { MENDED, outputs, runWith } from "./support.ts";

const AGENT = readFileSync(new URL("scripted-agent.mjs", import.meta.url), "utf8");
const mend = { write: "src/total.js", content: MENDED };
const command = (line) => ({ ask: { kind: "execute", rawInput: { command: line } } });

async function scripted(script, options = {}) {
  const settings = { agents: { scripted: { protocol: "acp", command: "node agent.mjs" } } };
  const shop = project({ files: { "agent.mjs": AGENT, "script.json": script }, settings });
  const run = await runWith(shop, { agent: "scripted", ...options });
  const said = (await outputs(shop, run, "agent")).map(({ report }) => report.summary).join("\n");
  return { shop, run, said };
}

test("its requests go through the door as children of its turn, and it is told the reason of a refusal", async () => {
  const { shop, run, said } = await scripted([
    [
      command(CHECK),
      command("sh scripts/a.sh; ls"),
      { ask: { kind: "edit", locations: [{ path: "belay.yaml" }] } },
      { read: "src/total.js", line: 1, limit: 1 },
      { read: "../outside" },
      { read: "src/none.js" },
      mend,
    ],
  ]);
  expect([standing(run), run.usage.tool_calls]).toEqual(["succeeded", 1]);
  expect(said).toMatch(
    /^allow_once\nreject_once\nreject_once\nexport function.*\n\n.*out of the repository.*\n.*not found/,
  );
  expect(said).toMatch(/Refused: sh scripts\/a.sh; ls\n.*needs a shell.*belay.yaml may not be written/s);
  const intents = await shop.events(run, "intent");
  const turn = intents.find(({ request }) => request.effect === "agent");
  expect(intents.filter(({ parent }) => parent === turn.seq)).toHaveLength(4);
  expect(await shop.events(run, "refused")).toHaveLength(3);
});

test.each([
  ["forbidden_action", [mend, command("git push")]],
  ["forbidden_action", [mend, { tell: { kind: "read", locations: [{ path: ".env" }] } }]],
])("%s ends the run, and nothing of the turn is kept", async (code, steps) => {
  const { shop, run } = await scripted([steps]);
  expect([standing(run), run.changed]).toEqual([`failed ${code}`, []]);
  expect((await shop.events(run)).at(-1).type).toBe("ended");
});

test("refused requests do not throw away the fix that came with them", async () => {
  const { run } = await scripted([[mend, ...Array(6).fill(command("ls"))]]);
  expect([standing(run), run.changed]).toEqual(["succeeded", ["src/total.js"]]);
});

test("an agent that goes in circles is warned, and then stopped", async () => {
  const circles = Array(30).fill(command(CHECK));
  const { shop, run } = await scripted([circles, circles]);
  expect(standing(run)).toBe("failed no_progress");
  expect((await outputs(shop, run, "agent_tool")).length).toBeLessThan(13);
});

test("a warning reaches it in the same session", async () => {
  const { run, said } = await scripted([Array(30).fill(command(CHECK)), [mend]]);
  expect([standing(run), said]).toEqual(["succeeded", expect.stringContaining("going in circles")]);
});

test("calls that it only reports count against the budget", async () => {
  const reads = ["a", "b", "c", "d"].map((path) => ({ tell: { kind: "read", locations: [{ path }] } }));
  const { run } = await scripted([reads], { budget: { max_tool_calls: 3 } });
  expect([standing(run), run.usage.tool_calls]).toEqual(["failed budget_exhausted", 3]);
});

test("what it wrote before it crashed is judged", async () => {
  expect(standing((await scripted([[mend, { exit: 9 }]])).run)).toBe("succeeded");
});

test("a program that does not speak the protocol is named as the cause", async () => {
  const shop = project({
    settings: { agents: { mute: { protocol: "acp", command: "echo Usage; echo No such flag >&2" } } },
  });
  const { reason } = await runWith(shop, { agent: "mute" });
  expect(reason).toMatchObject({ code: "agent_error", message: expect.stringContaining("No such flag") });
});
