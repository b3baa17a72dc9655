import { describe, expect, test } from "vitest";
import { approve, reject, report, revise } from "../../src/index.ts";
import {
  BUG,
  CHECK,
  call,
  edit,
  exec,
  FIXED,
  finish,
  fix,
  plan,
  project,
  read,
  SOURCE,
  standing,
  step,
  TESTS,
  write,
} from "../support/project.ts";
import { GREEN } from "../support/team.ts";

const denied = (count) => Array.from({ length: count }, (_, index) => exec(`date +${index}`));
const wrong = edit("src/total.js", BUG, "return 1;");
const note = write("docs/guide.md", "# Guide\n\nCoupons are not taxed.\n");
const byCommand = (agentCommand) => ({ model: undefined, baseUrl: undefined, agentCommand });
const FIXER = { files: { "docs/fixed": SOURCE.replace(BUG, FIXED) } };

describe("a run that is stopped", () => {
  test("denials between calls that go through never stop it", async () => {
    const run = await project().run([...denied(9), read("src/total.js"), ...denied(3), fix, finish]);
    expect(standing(run)).toBe("succeeded");
  });

  test.each([
    ["denials", [fix, ...denied(10)], {}, "denied 10 times in a row"],
    ["its budget", [fix, read("src/total.js")], { max_model_calls: 2 }, "max_model_calls"],
    ["a loop", [fix, exec(CHECK)], {}, "circles"],
  ])("by %s succeeds with a verified bug fix, and says so", async (_name, script, budget, cause) => {
    const run = await project().run(script, { budget });
    expect([standing(run), run.verdict.verdict]).toEqual(["succeeded verified_after_stop", "verified"]);
    expect(run.reason.message).toContain(cause);
  });

  test("for a stray file in each turn of another maker's agent keeps the rest of its work", async () => {
    const shop = project(FIXER);
    const run = await shop.run([], byCommand("cp docs/fixed src/total.js; echo x > stray.js"));
    expect([standing(run), run.changed]).toEqual(["succeeded verified_after_stop", ["src/total.js"]]);
    expect(run.reason.message).toMatch(/5 turns in a row.*stray\.js may not be written/);
  });

  test("with a wrong diff fails for its own reason, with the verdict", async () => {
    const run = await project().run([wrong], { budget: { max_model_calls: 1 } });
    expect([standing(run), run.verdict.verdict]).toEqual(["failed budget_exhausted", "rejected"]);
    expect(run.reason.message).toMatch(/max_model_calls: 1\. Its diff so far is rejected/);
  });

  test("with half of a chore is no success, although nothing regressed", async () => {
    const run = await project({ files: GREEN }).run([note], { kind: "chore", budget: { max_model_calls: 1 } });
    expect([standing(run), run.verdict.verdict]).toEqual(["failed budget_exhausted", "verified"]);
    expect(run.reason.next).toContain("--unverified");
  });

  test("by the clock, in the middle of a command, is judged on what was recorded", async () => {
    const shop = project({ policy: { commands: "any" } });
    const run = await shop.run([fix, exec("echo '(' > src/total.js; sleep 600")], { budget: { max_wall_seconds: 8 } });
    expect(standing(run)).toBe("succeeded verified_after_stop");
  });

  test("edits that make a new tree are progress", async () => {
    const edits = Array.from({ length: 17 }, (_, index) => write("docs/guide.md", `# Guide ${"x".repeat(index)}\n`));
    const shop = project();
    const run = await shop.run([...edits, fix, finish]);
    expect([standing(run), await shop.events(run, "warned")]).toEqual(["succeeded", []]);
  });
});

describe("a write outside the plan", () => {
  test("is asked about once, with the finished diff", async () => {
    const shop = project();
    const waiting = await shop.run([note, write("docs/more.md", "More\n"), fix, finish], { scope: ["src/**"] });
    expect([standing(waiting), waiting.verdict.verdict]).toEqual(["needs_approval scope_expansion", "verified"]);
    expect(waiting.pending.subject.paths).toEqual(["docs/guide.md", "docs/more.md"]);
    const run = await approve(waiting.run, shop.place);
    expect([standing(run), run.changed.length, shop.model.requests.length]).toEqual(["succeeded", 3, 4]);
  });

  test.each([
    ["with the finished diff", [fix, note, finish, note, finish], { scope: ["src/**"] }],
    ["at once", [fix, note, note, finish], { plan: plan([step({ paths: ["src/**"] })]) }],
  ])("that is refused %s is undone, and the agent goes on", async (_name, script, options) => {
    const shop = project();
    const waiting = await shop.run(script, options);
    const run = await reject(waiting.run, { ...shop.place, by: "owner", reason: "The guide is generated" });
    expect([standing(run), run.changed]).toEqual(["succeeded", ["src/total.js"]]);
    expect(shop.results().slice(-2)).toEqual([
      expect.stringContaining("owner refused the change to docs/guide.md, saying: The guide is generated"),
      "denied: A person has refused changes to docs/guide.md.",
    ]);
  });

  test("a refused dependency is taken out of the manifest", async () => {
    const shop = project({ policy: { write: ["**"] } });
    const manifest = JSON.stringify({ name: "shop", type: "module", dependencies: { "left-pad": "1.3.0" } });
    const waiting = await shop.run([fix, write("package.json", manifest), finish]);
    expect(standing(waiting)).toBe("needs_approval dependency");
    const run = await reject(waiting.run, shop.place);
    expect([standing(run), run.changed]).toEqual(["succeeded", ["src/total.js"]]);
  });

  test("another maker's agent is told of a refusal in its next turn", async () => {
    const shop = project({ ...FIXER, policy: { high_risk: ["docs/**"] } });
    const waiting = await shop.run(
      [],
      byCommand("grep -q 'Leave it' || echo x >> docs/guide.md; cp docs/fixed src/total.js"),
    );
    expect(standing(waiting)).toBe("needs_approval high_risk");
    const run = await reject(waiting.run, { ...shop.place, reason: "Leave it" });
    expect([standing(run), run.changed]).toEqual(["succeeded", ["src/total.js"]]);
  });
});

describe("an admission", () => {
  const admit = (items, summary = "Mostly done.") => call("finish", { summary, not_done: items });

  test("waits for a person, and leads the report, which has the whole summary", async () => {
    const shop = project();
    const summary = `${"It was long work. ".repeat(200)}The last word.`;
    const waiting = await shop.run([fix, admit(["Refunds"], summary)]);
    expect([standing(waiting), waiting.not_done]).toEqual(["needs_approval not_done", ["Refunds"]]);
    const { out } = await shop.start("report", waiting.run);
    expect(out).toMatch(/- Refunds.*Verified\..*The last word\./s);
    const run = await approve(waiting.run, shop.place);
    expect([standing(run), run.not_done]).toEqual(["succeeded findings_accepted", ["Refunds"]]);
  });

  test.each([
    ["stands if the next finish leaves it out", finish, "needs_approval not_done"],
    ["goes with a new list for a new tree", admit([]), "succeeded"],
    ["is none if it says so", admit(["None."]), "succeeded"],
  ])("%s", async (_name, last, expected) => {
    const run = await project().run([wrong, admit(["Refunds"]), edit("src/total.js", "return 1;", FIXED), last]);
    expect(standing(run)).toBe(expected);
  });

  test("outlasts a revision that changes nothing", async () => {
    const shop = project();
    const waiting = await shop.run([fix, admit(["Refunds"]), admit([])]);
    await reject(waiting.run, shop.place);
    expect(standing(await revise(waiting.run, { ...shop.place, yes: true }))).toBe("needs_approval not_done");
  });

  test("is heard in a summary, and in another maker's agent's closing words", async () => {
    const own = await project().run([fix, call("finish", { summary: "Coupons work. Item 5 is NOT done." })]);
    const other = await project(FIXER).run([], byCommand("cp docs/fixed src/total.js; echo '**NOT DONE:** refunds'"));
    expect([own.not_done, other.not_done]).toEqual([["Item 5 is NOT done."], ["refunds"]]);
  });

  test("the report says where nothing looked", async () => {
    const shop = project({ files: GREEN, policy: { write: ["**"] } });
    const { run } = await shop.run([note, finish], { kind: "chore" });
    const [{ failures }] = (await report({ ...shop.place, run })).runs;
    const unchecked = failures.filter(({ state }) => state === "not_checked").map(({ failure }) => failure);
    expect(unchecked).toEqual(["false_done", "scope_creep"]);
  });
});

test("a test that was already red, and has nothing to do with the fix, goes to a person", async () => {
  const shop = project({
    files: { "test/total.test.js": `${TESTS}test("screen", () => assert.fail("No display"));\n` },
  });
  const run = await shop.run([fix, finish]);
  expect([standing(run), run.verdict.tests.fixed.length]).toEqual(["needs_approval findings", 1]);
});
