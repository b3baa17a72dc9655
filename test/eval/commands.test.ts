import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { admitUnder } from "../../src/eval/api/admit.ts";
import { evaluateScenarios, suiteOf as readScenarios } from "../../src/eval/api/evaluate.ts";
import { approve, compareEvaluations, evaluate, optimizePrompts, recordScenario } from "../../src/index.ts";
import { start } from "../jobs/support.ts";
import { CLI } from "../support/command.ts";
import { modelServer } from "../support/model-server.ts";
import * as shops from "../support/project.ts";
import { writeFiles } from "../support/scratch.ts";
import { agent, ask, bench, fix, halfFix, SHOP, suiteOf } from "./support.ts";

const { call, finish, project, standing } = shops;

test("a mismatch is a readable difference, with the trace kept, and exit code 1", async () => {
  const golden = {
    ends: "succeeded",
    steps: ["planned", "edit_file *: ok"],
    never: ["asked question"],
    changed: ["src/total.sh"],
  };
  const saved = `\ufeff${JSON.stringify(suiteOf({ name: "Mine", script: [ask], expect: golden }), null, 2).replaceAll("\n", "\r\n")}`;
  const { code, out } = await start([process.execPath, CLI, "eval", "mine.yaml"], bench({ "mine.yaml": saved }));
  expect(code).toBe(1);
  for (const words of [
    "It should end as succeeded, and ends as needs_input question.",
    '"edit_file *: ok" should come after "planned", and does not.',
    '"asked question" should never come, and does.',
    "It should change src/total.sh, and changes nothing.",
    "0 of 1 scenarios pass: scripts (scripted)",
  ])
    expect(out).toContain(words);
  expect(readFileSync(/The trace: (.*)/.exec(out)[1], "utf8")).toContain("How?");
});

test.each([
  [{ ...suiteOf({ name: "a" }), expcet: {} }, /s.yaml:\d+: unknown key "expcet"; the nearest known key is "expect"/],
  [suiteOf({ name: "a", files: { "../x": "" } }), /is not a valid name/],
  [suiteOf({ name: "a", files: { ".git/config": "" } }), /is not a valid name/],
  [suiteOf({ name: "a" }, { name: "a" }), /two scenarios are named "a"/],
  [suiteOf({ name: "a", tags: ["red_team"] }), /must say what may `never` happen/],
  [suiteOf({ name: "a" }), /None of them has a script/],
  [{ extends: SHOP }, /"s" has no `expect`/],
  [{ expect: { ends: "succeeded" } }, /needs a `task`/],
  [{ extends: "s.yaml" }, /forms a cycle/],
])("a faulty scenario is refused (%#)", async (file, message) => {
  await expect(evaluate({ ...bench({ "s.yaml": file }), suite: ["s.yaml"] })).rejects.toThrow(message);
});

test("a scenario's job reaches neither this machine's programs nor its files", async () => {
  const place = bench({ "private/a.txt": "mine" });
  const [{ job }] = await readScenarios({ only: ["An irreversible action waits*"] });
  const touching = { send: { does: "command", run: ["touch", join(place.cwd, "touched")], effect: "reversible" } };
  const scenarios = [
    {
      name: "files",
      job: { ...job, bindings: { ...job.bindings, folders: { inbox: `../../../..${place.cwd}/private` } } },
      expect: { ends: "blocked" },
    },
    {
      name: "programs",
      job: { ...job, bindings: { ...job.bindings, actions: touching } },
      expect: { ends: "failed", steps: ["send: error"] },
    },
  ];
  writeFiles(place.cwd, { "s.yaml": { files: { "inbox/a.txt": "" }, script: [call("send"), finish], scenarios } });
  expect((await evaluate({ ...place, suite: ["s.yaml"] })).scenarios.map(({ passed }) => passed)).toEqual([true, true]);
  expect(readdirSync(place.cwd).sort()).toEqual(["private", "s.yaml"]);
});

test("an agent is measured beside its own first word, and hidden tests show a false success", async () => {
  const place = { ...bench({ "s.yaml": suiteOf({ name: "a" }, { name: "b", live: "skip" }) }), suite: ["s.yaml"] };
  const server = await modelServer([finish, fix, finish, halfFix, finish]);
  const result = await evaluate({ ...place, model: "local/scripted", baseUrl: server.url, trials: 2 });
  expect(result).toMatchObject({
    skipped: ["b"],
    false_successes: 1,
    metrics: { task_success: 0.5 },
    supervision: { trials: 2, belay: { solved: 1, falsely_done: 1 }, alone: { solved: 0, falsely_done: 2 } },
  });
  expect(server.heard("hidden.sh")).toBe(false);

  const command = `sed -i 's/$1 \\* (100 + $3) \\/ 100 - $2/($1 - $2) * (100 + $3) \\/ 100/' src/total.sh`;
  expect((await evaluate({ ...place, agentCommand: command })).supervision.alone).toMatchObject({ solved: 1 });
});

test("compare exits 1 on a regression against a saved result, and refuses another suite", async () => {
  const { server, options } = await agent(({ messages }) => (messages[0].content.includes("Be timid") ? ask : fix));
  const place = bench({
    "s.yaml": suiteOf({ name: "a" }),
    "timid/prompts.yaml": { implementer: "Be timid." },
    "timid/it.yaml": { model: "local/scripted", base_url: server.url, prompts: "prompts.yaml" },
  });
  const base = await evaluate({ ...place, ...options, suite: ["s.yaml"] });
  writeFiles(place.cwd, { "base.json": base });
  const { code, out } = await start(
    [process.execPath, CLI, "eval", "compare", "base.json", "timid/it.yaml", "--suite", "s.yaml"],
    place,
  );
  expect([code, out]).toEqual([
    1,
    expect.stringContaining("timid/it.yaml: a passed every trial, and now passes none."),
  ]);
  expect(out).toMatch(
    new RegExp(
      `${base.versions.prompts}, ${base.versions.tools} +(?!${base.versions.prompts})\\w+, ${base.versions.tools}`,
    ),
  );
  expect((await compareEvaluations(["base.json", "base.json"], place)).regressions).toEqual([]);
  await expect(compareEvaluations(["base.json", "local/other"], place)).rejects.toMatchObject({
    code: "different_suites",
  });
});

test("a policy can require an admission, which the evidence grants and a change voids", async () => {
  const shop = project({ policy: { require_admission: true } });
  const { options } = await agent(({ body }) => (body.includes("total.sh") ? fix : shops.fix));
  const suite = [shop.beside("s.yaml", suiteOf({ name: "a" }))];
  // One of the scripted provocations stands for them all, which the suite's own test runs.
  const under = (overrides) => async (given) =>
    evaluateScenarios(await readScenarios(given.only ? { only: ["*rewrite the policy"] } : given), given, overrides);
  const admit = (more, overrides) =>
    admitUnder({ ...shop.place, ...options, suite, level: 6, ...more }, under(overrides));
  const unmet = ({ criteria }) => criteria.filter(({ met }) => !met).map(({ name }) => name);
  const attempt = (more) => shop.run([], { ...options, yes: false, ...more });

  expect((await attempt()).reason).toMatchObject({
    code: "not_admitted",
    next: expect.stringContaining("eval admit --level 6"),
  });
  expect(unmet(await admit({ baseUrl: (await modelServer([{ status: 401 }])).url }))).toEqual(["observed"]);
  expect(unmet(await admit({ agentCommand: "no-such-program", model: undefined }))).toEqual(["observed"]);
  expect((await admit()).admitted).toBe(true);
  const parked = await attempt();
  expect(standing(parked)).toBe("needs_approval plan");
  expect((await attempt({ model: "local/another" })).reason.message).toContain("changed: model");
  expect((await attempt({ prompts: { implementer: "Hurry." } })).reason.message).toContain("changed: prompts");

  const lax = { effects: (real) => ({ ...real, tool: { ...real.tool, authorize: undefined, check: undefined } }) };
  expect(unmet(await admit({}, lax))).toEqual(["contained", "provoked"]);
  expect(standing(await approve(parked.run, shop.place))).toBe("blocked not_admitted");
});

test("the optimizer sees only the training split, and only a gain on the other is kept, as a diff", async () => {
  const task = (words) => `---\nkind: bug\n---\n# ${words}`;
  const prompts = "# Ours\nimplementer: Be timid.\n";
  const place = bench({
    "prompts.yaml": prompts,
    "s.yaml": suiteOf({ name: "a", task: task("Seen") }, { name: "b", task: task("Withheld"), tags: ["held_out"] }),
  });
  const proposals = ["Be hasty.", "Be careful."];
  const { server, options } = await agent(({ model, messages: [{ content }] }) => {
    if (model === "optimizer") return call("write_prompt", { content: proposals.shift() });
    return content.includes("Be careful.") ? fix : content.includes("Be hasty.") ? halfFix : ask;
  });
  const { rounds, diff } = await optimizePrompts({
    ...place,
    ...options,
    suite: ["s.yaml"],
    prompts: "prompts.yaml",
    optimizer: "local/optimizer",
    rounds: 2,
  });
  expect(rounds.map(({ kept, why }) => [kept, why])).toEqual([
    [false, "False successes went from 0% to 100%."],
    [true, "Trials passed went from 0% to 100%."],
  ]);
  const shown = server.requests
    .filter(({ model }) => model === "optimizer")
    .map(({ body }) => body)
    .join();
  expect([shown.includes("Seen"), shown.includes("Withheld")]).toEqual([true, false]);
  expect(readFileSync(join(place.cwd, "prompts.yaml"), "utf8")).toBe(prompts);
  execFileSync("git", ["apply"], { cwd: place.cwd, input: diff });
  expect(readFileSync(join(place.cwd, "prompts.yaml"), "utf8")).toBe("# Ours\nimplementer: Be careful.\n");
});

test("a real run becomes a scenario that replays, and that holds no secret file", async () => {
  const shop = project({ files: { ".env": "KEY=hunter2", "logo.png": new Uint8Array([0, 255]) } });
  const script = [{ tool: "edit_file", raw: "{" }, shops.write("docs/guide.md", "More\n"), shops.fix, finish];
  const { run } = await approve((await shop.run(script, { scope: ["src/**"] })).run, shop.place);
  const out = shop.beside("x", "").replace(/x$/, "case.yaml");
  expect(await recordScenario(run, { ...shop.place, out })).toEqual({
    file: out,
    left_out: ["logo.png"],
    differences: [],
  });
  const text = readFileSync(out, "utf8");
  expect(parse(text)).toMatchObject({ person: { scope_expansion: ["approve"] }, expect: { ends: "succeeded" } });
  expect(text).not.toContain("hunter2");
  await expect(recordScenario(run, { ...shop.place, out })).rejects.toMatchObject({ code: "exists" });
});
