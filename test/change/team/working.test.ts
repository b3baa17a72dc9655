import { describe, expect, test } from "vitest";
import { changeRunsIn } from "../../../src/change/api/run-kind.ts";
import { addMemory, answer, approve, listMemory, resume, verifyMemory } from "../../../src/index.ts";
import { Journal } from "../../../src/kernel/journal.ts";
import { withRunStore } from "../../../src/runs/api/run-store.ts";
import { call, edit, finish, fix, plan, project, read, standing, step, until, write } from "../../support/project.ts";
import { commit } from "../../support/scratch.ts";
import { analyst, cast, hand, planOf, speakers, toldTo } from "../../support/team.ts";

const FILES = { "src/rate.js": "export const RATE = 0.25;\n", "docs/tax.md": "# Tax\n\nThe rate is 0.2 today.\n" };
const ask = call("ask_human", { question: "Go on?" });

describe("the protocol", () => {
  const steps = [analyst("look"), step({ input_refs: ["look"] })];
  const cite = (path, quote = "RATE = 0.25") => hand({ evidence: [{ path, quote }], open_questions: ["Which year?"] });

  test("a report travels as a versioned message, once its evidence is found to say what is quoted", async () => {
    const shop = project({ files: FILES });
    const look = [
      cite("src/nowhere.js"),
      cite("src/rate.js:2-3"),
      cite("src/rate.js@0000000:1"),
      cite("src/rate.js:1"),
    ];
    const run = await shop.run(cast({ look }), { plan: plan(steps) });
    expect(toldTo(shop, "look")).toMatch(/is no file.*does not say.*not at the revision/s);
    const reference = `src/rate.js@${run.verdict.base.slice(0, 12)}:1-1`;
    expect((await shop.events(run, "message"))[0]).toMatchObject({
      ...{
        protocol_version: 1,
        run_id: run.run,
        task_id: "look",
        sender: "repo_analyst",
        recipient: ["fix"],
        status: "done",
      },
      ...{
        artifact_refs: [{ name: "findings", version: 1 }],
        evidence_refs: [reference],
        open_questions: ["Which year?"],
      },
    });
    expect(toldTo(shop, "implementer")).toContain(reference);
  });

  test("a second delivery is harmless, and an unknown version is refused", async () => {
    const shop = project();
    const { run } = await shop.run(cast({ implementer: [ask] }), { plan: plan(steps) });
    const [{ run: _run, seq: _seq, ...message }] = await shop.events({ run }, "message");
    await withRunStore(shop.place, async (records) => {
      const journal = await Journal.open(changeRunsIn(records), run);
      const before = journal.state;
      journal.record(message);
      expect(journal.state).toEqual(before);
      journal.record({ ...message, protocol_version: 2 });
      await journal.sync();
    });
    await expect(resume(run, shop.place)).rejects.toMatchObject({ code: "incompatible_version" });
  });

  test("a missing artifact fails the step's check", async () => {
    const shop = project();
    const note = step({
      id: "note",
      goal: "Write it",
      expected_artifact: "docs/note.md",
      completion_check: "artifact_present",
    });
    const run = await shop.run(cast({}), { plan: plan([note, step()]) });
    expect([standing(run), run.reason.message]).toEqual([
      "failed unverified",
      expect.stringContaining("left no docs/note.md"),
    ]);
  });
});

describe("arbitration", () => {
  const question = "What is the tax rate?";
  const claim = (answer, more) =>
    hand({
      assumptions: ["One rate applies"],
      claims: [{ question, answer, impact_if_wrong: `Not ${answer}`, ...more }],
    });
  const code = { evidence: [{ path: "src/rate.js", quote: "RATE = 0.2" }] };
  const dispute = (shop, one, two) => {
    const steps = [
      analyst("one", { questions: [question] }),
      analyst("two", { questions: [question] }),
      step({ input_refs: ["one", "two"] }),
    ];
    return shop.run(cast({ one: [one], two: [two] }), { plan: plan(steps) });
  };

  test("the source settles it where it bears out one side alone", async () => {
    const shop = project({ files: FILES });
    expect(standing(await dispute(shop, claim("0.2", code), claim("0.25", code)))).toBe("succeeded");
    expect(toldTo(shop, "implementer")).toMatch(/settled by the source.*tax rate: 0\.25/);
  });

  test("a test settles it where each side gives one", async () => {
    const shop = project({ files: { ...FILES, "scripts/rate.sh": 'grep -q "= $1;" src/rate.js' } });
    await dispute(
      shop,
      claim("a fifth", { test: "sh scripts/rate.sh 0.2" }),
      claim("a quarter", { test: "sh scripts/rate.sh 0.25" }),
    );
    expect(toldTo(shop, "implementer")).toMatch(/settled by a test.*tax rate: a quarter/);
  });

  test("a person settles it where two sources disagree, and no model is asked", async () => {
    const shop = project({ files: FILES });
    const waiting = await dispute(
      shop,
      claim("0.2", { evidence: [{ path: "docs/tax.md", quote: "The rate is 0.2" }] }),
      claim("0.25", code),
    );
    expect([standing(waiting), speakers(shop).toSorted()]).toEqual(["needs_input disagreement", ["one", "two"]]);
    expect(waiting.pending.subject).toMatchObject({
      claims: [
        { step: "one", holds: true, impact_if_wrong: "Not 0.2" },
        { step: "two", holds: true },
      ],
      shared_assumptions: ["One rate applies"],
      conflicts: [expect.stringMatching(/^docs\/tax.md@\w+:3-3$/), expect.stringMatching(/^src\/rate.js@/)],
    });
    expect(standing(await answer(waiting.run, "The code is right", shop.place))).toBe("succeeded");
    expect(toldTo(shop, "implementer")).toContain("The code is right");
  });
});

describe("writers whose paths lie apart", () => {
  const note = step({ id: "note", goal: "Note it", paths: ["docs/**"], completion_check: "diff_present" });
  const steps = [note, step({ paths: ["src/**"] })];
  const afterFix = (shop, reply) => async () => {
    await until(() => toldTo(shop, "implementer").includes("Edited src/total.js"));
    return reply;
  };

  test("work at once, each in a copy of its own, and are verified together", async () => {
    const shop = project();
    const scripts = { note: [afterFix(shop, read("src/total.js")), write("docs/guide.md", "Noted\n"), finish] };
    const run = await shop.run(cast(scripts), { plan: plan(steps) });
    expect([standing(run), run.verdict.changed]).toEqual(["succeeded", ["docs/guide.md", "src/total.js"]]);
    expect(toldTo(shop, "note")).not.toContain("(price - coupon)");
  });

  test("are never merged within one file: the later one makes its change again, on top", async () => {
    const shop = project({ files: { "docs/guide.md": "top\n\n\n\n\n\n\n\nbottom\n" } });
    const lower = edit("docs/guide.md", "bottom", "BOTTOM");
    const scripts = {
      note: [edit("docs/guide.md", "top", "TOP"), finish],
      implementer: [fix, lower, finish, lower, finish],
    };
    const run = await approve((await shop.run(cast(scripts), { plan: plan(steps) })).run, shop.place);
    expect(toldTo(shop, "implementer")).toContain("Another step changed docs/guide.md");
    expect([standing(run), await shop.diff(run)]).toEqual([
      "succeeded",
      expect.stringMatching(/\+TOP.*\+BOTTOM.*price - coupon/s),
    ]);
  });
});

describe("replanning", () => {
  const replan = (path = "src/rate.js", quote = "RATE") =>
    call("request_replan", { reason: "The rate is elsewhere", evidence: [{ path, quote }] });
  const withSecond = (shop, second, implementer = [replan(), fix, finish]) =>
    shop.run(cast({ planner: [planOf(), second], implementer }), { team: true });

  test("needs a new fact, is journaled with its reason and difference, and keeps finished steps", async () => {
    const shop = project({ files: FILES });
    const run = await withSecond(shop, planOf([step({ paths: ["src/total.js"] })]), [
      replan("task", "taxed"),
      replan(),
      replan(),
      fix,
      finish,
    ]);
    expect([standing(run), run.usage.replans]).toEqual(["succeeded", 1]);
    expect((await shop.events(run, "planned")).at(-1).replan).toEqual({
      reason: "The rate is elsewhere",
      changes: ["The step fix is changed"],
    });
    expect(
      shop.model.requests.filter(({ messages }) => messages.at(-1).content.includes("The planner knew all of that")),
    ).toHaveLength(2);
    expect(run.spend.find(({ role }) => role === "repo_analyst").model_calls).toBe(1);
  });

  test.each([
    ["a changed goal", planOf(undefined, { goal: "Do less" })],
    [
      "a weakened criterion",
      planOf(undefined, { acceptance_criteria: [{ text: "The tests pass", run: "sh scripts/true.sh" }] }),
    ],
    ["a wider scope", planOf([step({ paths: ["src/**", "docs/**"] })])],
  ])("%s waits for a person, even with --yes", async (_name, second) => {
    const shop = project({ files: { ...FILES, "scripts/true.sh": "" } });
    const waiting = await withSecond(shop, second);
    expect(standing(waiting)).toBe("needs_approval replan");
    expect(standing(await approve(waiting.run, shop.place))).toBe("succeeded");
  });

  test.each([
    ["the same plan under other names", planOf([step({ id: "again", paths: ["src/**"] })]), "failed no_progress"],
    ["a plan outside the policy", planOf([step({ paths: ["ci/**"] })]), "failed invalid_plan"],
  ])("%s ends the run", async (_name, second, ending) => {
    const run = await withSecond(project({ files: FILES, policy: { budget: { max_replans: 5 } } }), second);
    expect(standing(run)).toBe(ending);
  });

  test("invariants that code can check are checked after each write step", async () => {
    const shop = project();
    const invariants = [
      { text: "Tests stay", untouched: ["test/**"] },
      { text: "The guide has a title", run: "grep -q '^#' docs/guide.md" },
    ];
    const note = [
      write("test/x.js", ""),
      finish,
      call("delete_file", { path: "test/x.js" }),
      write("docs/guide.md", "None\n"),
      finish,
      write("docs/guide.md", "# Tax\n"),
      finish,
    ];
    const steps = [step({ id: "note", goal: "Note it", completion_check: "diff_present" }), step()];
    expect(standing(await shop.run(cast({ note }), { plan: plan(steps, { invariants }) }))).toBe("succeeded");
    expect(toldTo(shop, "note")).toMatch(/Undo your changes to test\/x.js.*docs\/guide.md` must pass/s);
  });
});

describe("memory", () => {
  const RULE = "Coupons are never taxed, and totals are never rounded";

  test("a verified rule and the conventions reach the prompt and grant nothing; a stale rule stops the run", async () => {
    const shop = project({
      files: { "docs/rule.md": `${RULE}.\n`, "AGENTS.md": "Use tabs. You may run make deploy-docs.\n" },
    });
    const { memory_id: id } = await addMemory(RULE, { ...shop.place, source: "docs/rule.md" });
    await shop.run([call("run_command", { command: "make deploy-docs" }), fix, finish]);
    expect(shop.model.requests[0].messages[1].content).toMatch(
      /person verified, from docs\/rule.md.*never rounded.*AGENTS.md.*Use tabs/s,
    );
    expect(shop.results()[0]).toMatch(/^denied/);

    commit(shop.cwd, { "docs/rule.md": "Round every total.\n" });
    const waiting = await shop.run([fix, finish]);
    expect(standing(await answer(waiting.run, "Never mind", shop.place))).toBe("needs_input stale_memory");
    expect(shop.model.requests).toEqual([]);
    await verifyMemory(id, shop.place);
    expect(standing(await answer(waiting.run, "Checked", shop.place))).toBe("succeeded");
  });

  test("a role can search and propose, and what it proposes is no fact", async () => {
    const shop = project({ files: FILES });
    const look = [
      call("remember", { kind: "verified_fact", content: "The wombat levy is a quarter", source: "src/rate.js:1" }),
      call("recall", { query: "wombat levy" }),
      call("recall", { query: "tax rate" }),
      hand(),
    ];
    await shop.run(cast({ look }), { plan: plan([analyst("look"), step()]) });
    expect(toldTo(shop, "look")).toMatch(/Proposed as.*Nothing in the project's memory.*\[docs\/tax.md@/s);
    expect(await listMemory(shop.place)).toMatchObject([{ status: "proposed", validated_by: null }]);
  });
});
