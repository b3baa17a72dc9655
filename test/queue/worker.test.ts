import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { approve, planQueue, report, revise, status } from "../../src/index.ts";
import { call, edit, finish, standing, until, write } from "../support/project.ts";
import { commit } from "../support/scratch.ts";
import { night, solve, titleOf } from "./support.ts";

const ask = call("ask_human", { question: "Which rate; $(touch pwned)?" });

test("runs go by priority, a question parks only its own, and the person is told", async () => {
  const shop = await night({ Asks: [ask], Lies: [finish] });
  const told = shop.beside("told", "");
  await shop.add(["Asks", "Lies"]);
  await shop.add("Urgent", { priority: 5 });
  commit(shop.cwd, { "docs/later.md": "Committed after the tasks were queued.\n" });
  const result = await shop.work({ notify: `echo "$BELAY_EVENT $BELAY_TITLE $BELAY_MESSAGE" >> ${told}` });

  expect(shop.order()).toEqual(["Urgent", "Asks", "Lies"]);
  expect(await shop.standings()).toEqual({
    Urgent: "succeeded",
    Asks: "needs_input question",
    Lies: "failed unverified",
  });
  expect(result).toMatchObject({
    reason: null,
    ended_at: expect.any(String),
    spent: { model_calls: shop.model.requests.length },
  });
  expect(readFileSync(told, "utf8")).toBe("decision Asks The agent asks:\nWhich rate; $(touch pwned)?\n");
});

test("no more runs work at once than were asked for, and that many do", async () => {
  const held = [];
  let most = 0;
  const meet = async () => {
    most = Math.max(most, (await report(shop.place)).runs.filter((run) => run.status === "running").length);
    await new Promise((resolve) => held.push(resolve) % 2 === 0 && held.forEach((release) => void release()));
    return solve;
  };
  const titles = ["A", "B", "C", "D"];
  const shop = await night(Object.fromEntries(titles.map((title) => [title, [meet, finish]])));
  await shop.add(titles);
  await shop.work({ concurrency: 2 });
  expect([most, new Set(Object.values(await shop.standings()))]).toEqual([2, new Set(["succeeded"])]);
});

test("plans are made and approved in the evening, and nothing starts until the work does", async () => {
  const shop = await night();
  await shop.add("Asked", { yes: false });
  await shop.add("Granted");
  const [asked, granted] = await planQueue(shop.place);
  expect([asked, granted].map(standing)).toEqual(["needs_approval plan", "queued"]);
  expect(await approve(asked.run, { ...shop.place, pending: asked.pending.id, later: true })).toMatchObject({
    status: "queued",
  });
  expect((await planQueue(shop.place)).map(standing)).toEqual(["queued", "queued"]);
  expect(shop.model.requests).toEqual([]);
  await shop.work();
  expect(await shop.standings()).toEqual({ Asked: "succeeded", Granted: "succeeded" });
});

test("a task starts from the candidate of the one that it comes after, and falls with it", async () => {
  const shop = await night({ Second: [edit("src/done", "yes", "twice"), finish], Lies: [finish] });
  const second = shop.beside(
    "second.md",
    "---\nafter: first.md\npriority: 9\nchecks: [grep twice src/done]\n---\n# Second",
  );
  const [follower, first] = await shop.add([second, shop.beside("first.md", "# First")], { yes: false });
  const [liar] = await shop.add("Lies");
  const [orphan] = await shop.add("Orphan", { after: liar.run.slice(0, 6) });
  await planQueue(shop.place);
  expect(await approve(follower.run, shop.place)).toMatchObject({ status: "queued" });
  await approve(first.run, { ...shop.place, later: true });
  await shop.work({ concurrency: 2 });

  expect(await shop.standings()).toEqual({
    First: "succeeded",
    Second: "succeeded",
    Lies: "failed unverified",
    Orphan: "blocked after_failed",
  });
  expect(await shop.diff(follower)).toMatch(/-yes\n\+twice/);
  expect((await report(shop.place)).conflicts).toEqual([]);
  await expect(revise(orphan.run, shop.place)).rejects.toMatchObject({ code: "after_failed" });
  await expect(shop.add("Too late", { after: liar.run })).rejects.toThrow(/which is failed/);
});

test("a rate limit pauses its own provider, and gives the slot to another", async () => {
  let isLimited = true;
  const limited = async () => (isLimited ? { status: 429, headers: { "retry-after": "2" } } : solve);
  const shop = await night({ Limited: [limited, finish] });
  let seen = {};
  const other = await shop.serve({
    Elsewhere: [
      solve,
      async () => {
        seen = await shop.standings();
        isLimited = false;
        return finish;
      },
    ],
  });
  await shop.add(["Limited", "Same provider"]);
  await shop.add("Elsewhere", { baseUrl: other.url });
  await shop.work();
  expect(seen).toEqual({ Limited: "waiting", "Same provider": "queued", Elsewhere: "running" });
  expect(new Set(Object.values(await shop.standings()))).toEqual(new Set(["succeeded"]));
});

test("the night's budget is never passed, and what it cuts short goes on the next night", async () => {
  const shop = await night();
  await shop.add(["A", "B", "C"]);
  const first = await shop.work({ budget: { max_model_calls: 3 } });
  expect([first.reason.code, first.spent.model_calls, shop.model.requests.length]).toEqual(["budget_exhausted", 3, 3]);
  expect(await shop.standings()).toEqual({ A: "succeeded", B: "queued", C: "queued" });
  expect(await shop.work({ budget: { max_model_calls: 3 }, concurrency: 2 })).toMatchObject({
    reason: null,
    spent: { model_calls: 3 },
  });
  expect([await shop.standings(), shop.model.requests.length]).toEqual([
    { A: "succeeded", B: "succeeded", C: "succeeded" },
    6,
  ]);
});

test("the deadline stops a call in flight, and leaves its run queued", async () => {
  const shop = await night({ Slow: [{ hang: true }] });
  await shop.add(["Slow", "Next"]);
  expect((await shop.work({ until: "2s", untilEmpty: false })).reason.code).toBe("deadline");
  expect(await shop.standings()).toEqual({ Slow: "queued", Next: "queued" });
});

test("three broken environments in a row stop the night, and the rest of the queue is kept", async () => {
  const shop = await night();
  const broken = { checks: ["no-such-program"] };
  await shop.add(["A", "B"], broken);
  await shop.add("Works");
  await shop.add(["C", "D", "E", "Spared"], broken);
  expect((await shop.work()).reason).toMatchObject({
    code: "environment",
    message: expect.stringContaining("no-such-program"),
  });
  expect(await shop.standings()).toMatchObject({ Works: "succeeded", E: "blocked environment", Spared: "queued" });
});

test("a model that answers badly stops no night, and one that is not there does", async () => {
  const shop = await night({ A: [{ text: "Hm" }], B: [{ text: "Hm" }], C: [{ text: "Hm" }] });
  const gone = await shop.serve({});
  await shop.add(["A", "B", "C"]);
  await shop.add(["D", "E", "F", "Spared"], { baseUrl: gone.url });
  gone.close();
  expect((await shop.work()).reason.code).toBe("environment");
  expect(await shop.standings()).toMatchObject({ F: "failed model_error", Spared: "queued" });
});

test("a run that cannot start stays queued, and the report says why", async () => {
  const shop = await night({}, { settings: { providers: { local: { key_variable: "KEY" } } } });
  const withKeys = { env: { ...shop.env, KEY: "a-long-enough-key", OPENAI_API_KEY: "another-long-key" } };
  const [keyless] = await shop.add("Keyless", withKeys);
  const [unpriced] = await shop.add("Unpriced", { ...withKeys, model: "openai/unlisted", contextTokens: 9000 });
  expect((await planQueue(shop.place)).map(standing)).toEqual(["queued missing_key", "queued missing_key"]);
  const { skipped } = await shop.work({ budget: { max_cost_usd: 5 } });
  expect([skipped[keyless.run].code, skipped[unpriced.run].code]).toEqual(["missing_key", "no_price"]);
  expect((await report(shop.place)).runs[0]).toMatchObject({
    status: "queued",
    group: "needs_you",
    next: expect.stringContaining("KEY"),
  });
  expect(shop.model.requests).toEqual([]);
});

test("a worker that is killed goes on where it was, within the same night's budget", async () => {
  let hangs = true;
  const shop = await night({ A: [write("src/notes", "once\n"), () => (hangs ? { hang: true } : solve), finish] });
  const [a] = await shop.add(["A", "B"]);
  const worker = shop.start("work", "--budget", "max_model_calls=5");
  const progress = () => readFileSync(join(shop.env.BELAY_HOME, "progress", `${a.run}.md`), "utf8");
  await until(() => shop.model.requests.length === 2 && progress().includes("src/notes"));
  expect(progress()).toMatch(/^# A\n\n\w{8} is running/);
  worker.child.kill("SIGKILL");
  await worker;
  expect((await status(a.run, shop.place)).status).toBe("interrupted");

  hangs = false;
  const { code, out, err } = await shop.start("work", "--until-empty");
  expect(err).toContain("Going on with the night");
  expect([code, out]).toEqual([0, expect.stringContaining("night's budget of max_model_calls: 5")]);
  expect(shop.model.requests.map(titleOf)).toEqual(["A", "A", "A", "A", "B"]);
  expect(await shop.standings()).toEqual({ A: "succeeded", B: "queued" });
  expect(progress()).toContain(`belay apply ${a.run.slice(0, 8)}`);
});

test("two workers share the queue, take in what is added later, and stop on a signal", async () => {
  const shop = await night();
  const stop = new AbortController();
  const workers = [1, 2].map(() => shop.work({ untilEmpty: false, signal: stop.signal }));
  const [first] = await shop.add(["A", "B", "C"]);
  const isDone = (count) => async () =>
    (await report(shop.place)).runs.filter((run) => run.status === "succeeded").length === count;
  await until(isDone(3));
  await revise(first.run, { ...shop.place, later: true, yes: true });
  await until(isDone(4));
  stop.abort();
  expect((await Promise.all(workers)).map((each) => each.ended_at)).toEqual([null, null]);
  expect(shop.model.requests).toHaveLength(8);
  expect((await report(shop.place)).runs.at(-1)).toMatchObject({ run: first.run, group: "settled" });
  expect((await shop.work({ newNight: true })).spent.model_calls).toBe(0);
});

test.each([{ concurrency: 0 }, { budget: { max_steps: 3 } }, { budget: { max_tokens: 0 } }, { until: "never" }])(
  "%j is refused",
  async (options) => {
    await expect((await night()).work(options)).rejects.toMatchObject({ class: "usage" });
  },
);
