import { describe, expect, test } from "vitest";
import { answer, status } from "../../src/index.ts";
import {
  BUG,
  CHECK,
  call,
  edit,
  exec,
  finish,
  fix,
  project,
  read,
  standing,
  until,
  write,
} from "../support/project.ts";

const WORDS = "red fox ran off the old log and hid".split(" ");
const page = (seed, lines = 60) =>
  `${Array.from({ length: lines }, (_, line) =>
    WORDS.map((_word, at) => WORDS[(seed * (at + 2) + line * at) % 9]).join(" "),
  ).join("\n")}\npage ${seed}\n`;
const pages = (count) => Object.fromEntries(Array.from({ length: count }, (_, n) => [`docs/p${n}.md`, page(n)]));
const warnings = (shop) => shop.results().filter((result) => result.includes("Warning:")).length;

describe("a run that gets nowhere is warned once, then stopped", () => {
  test.each([
    ["the same call", () => read("src/total.js"), /circles/],
    ["an edit that never matches", (n) => edit("src/total.js", `nothing like this ${n}`, "x"), /circles/],
    [
      "searching on and on",
      (n) => call("search", { pattern: `absent${"x".repeat(n)}` }),
      /circles|without new evidence/,
    ],
  ])("%s", async (_name, script, why) => {
    const shop = project();
    const run = await shop.run(script);
    expect([standing(run), run.reason.message, warnings(shop)]).toEqual([
      "failed no_progress",
      expect.stringMatching(why),
      1,
    ]);
    expect(run.usage.model_calls).toBeLessThanOrEqual(16);
  });
});

test("a check's new findings are evidence", async () => {
  const parts = Array.from({ length: 15 }, (_, n) => write(`src/part${n}.js`, `// ${n}\n`));
  expect(standing(await project().run([...parts, finish, fix, finish]))).toBe("succeeded");
});

test("rerunning the tests after each real edit is no loop", async () => {
  const shop = project();
  const attempt = (n) => `throw new Error("${WORDS[n]}");`;
  const tries = [0, 1, 2, 3, 4, 5, 6].flatMap((n) => [
    edit("src/total.js", n ? attempt(n - 1) : BUG, attempt(n)),
    exec(CHECK),
  ]);
  const run = await shop.run([...tries, edit("src/total.js", attempt(6), BUG), fix, finish]);
  expect([standing(run), warnings(shop)]).toEqual(["succeeded", 0]);
});

describe("a model's faults", () => {
  test("are retried in the journal, and no tool runs again", async () => {
    const shop = project();
    const run = await shop.run([fix, { status: 503 }, { drop: true }, finish]);
    expect([standing(run), run.usage.model_calls, run.usage.tool_calls]).toEqual(["succeeded", 4, 2]);
    const waits = (await shop.events(run, "intent")).filter(({ request }) => request.effect === "wait");
    expect(waits).toHaveLength(2);
  });

  test("are retried only so often", async () => {
    const shop = project({ settings: { model_retries: 1, model_timeout_seconds: 0.2 } });
    const run = await shop.run([{ hang: true }]);
    expect([standing(run), run.usage.model_calls]).toEqual(["failed model_error", 2]);
  });

  test("a rate limit is waited out as `waiting`, unless that is longer than the user allows", async () => {
    const limit = { status: 429, headers: { "retry-after": "3600" } };
    expect((await project({ settings: { max_wait_seconds: 0 } }).run([limit])).reason.message).toContain(
      "max_wait_seconds: 0",
    );
    const [shop, interrupt] = [project(), new AbortController()];
    let id: string;
    const running = shop.run([limit], {
      signal: interrupt.signal,
      onProgress: ({ run }) => {
        id = run;
      },
    });
    await until(async () => id && (await status(id, shop.place).catch(() => ({}))).status === "waiting");
    interrupt.abort();
    expect([standing(await running), shop.model.requests.length]).toEqual(["interrupted", 1]);
  });

  test.each([
    ["a wrong key", [{ status: 401 }], "model_error", 1],
    ["plain text", [{ text: "Done!" }], "model_error", 4],
    ["a prompt cut in silence", [{ ...fix, promptTokens: 100 }], "context_truncated", 1],
    ["calls cut off by the token limit", [{ ...fix, cutOff: true }], "model_error", 3],
  ])("%s ends the run with nothing changed", async (_name, script, code, calls) => {
    const run = await project().run(script);
    expect([standing(run), run.changed, run.usage.model_calls]).toEqual([`failed ${code}`, [], calls]);
  });
});

describe("context", () => {
  const reads = (count) => Array.from({ length: count }, (_, n) => read(`docs/p${n}.md`));

  test("compaction keeps the goal, permissions, answers, revisions and exit codes, and marks what is stale", async () => {
    const shop = project({ files: pages(12) });
    const script = [call("ask_human", { question: "Round it?" }), exec(CHECK), fix, ...reads(12), finish];
    const asking = await shop.run(script, { server: { windowTokens: 6000 } });
    const done = await answer(asking.run, "Never round", shop.place);
    const compactions = (await shop.events(done, "compacted")).length;
    expect([standing(done), compactions > 0, done.usage.model_calls]).toEqual(["succeeded", true, script.length]);

    const { requests } = shop.model;
    const opening = requests.at(-1).messages[1].content;
    const { base, candidate } = done.verdict;
    const kept = [
      "Goal: Coupons are taxed",
      "You may write: src/**",
      "Never round",
      `exit 1 on tree ${base}`,
      `now tree ${candidate}`,
    ];
    expect(kept.filter((words) => !opening.includes(words))).toEqual([]);
    expect(opening).toMatch(/stale.*docs\/p0\.md/);
    const rewrites = requests
      .slice(1)
      .filter(
        ({ messages }, n) => !JSON.stringify(messages).startsWith(JSON.stringify(requests[n].messages).slice(0, -1)),
      );
    expect(rewrites).toHaveLength(compactions);
  });

  test("an overflow is met by compacting and one retry", async () => {
    const shop = project({ files: pages(12) });
    const run = await shop.run([...reads(12), fix, finish], { contextTokens: 100_000, server: { windowTokens: 6000 } });
    expect([standing(run), run.usage.model_calls]).toEqual(["succeeded", 15]);
    expect(standing(await shop.run([fix], { task: page(1, 2000), contextTokens: 4096 }))).toBe(
      "failed context_overflow",
    );
  });

  test("a long output keeps its start and its end, and any part of it can be fetched", async () => {
    const shop = project({ files: { "scripts/talk.sh": "seq -f 'line %g' 20000" } });
    await shop.run([
      exec("sh scripts/talk.sh"),
      read("log:c00000001", { start_line: 9999, end_line: 10_000 }),
      fix,
      finish,
    ]);
    const [output, part] = shop.results();
    expect(output).toMatch(/line 1\n.*are cut; .*log:c00000001.*line 20000\n/s);
    expect(output.length).toBeLessThan(30_000);
    expect(part).toContain(">\nline 9999\nline 10000\n<");
  });

  test("the first request stays under 7,000 bytes, however much the checks print and the repository holds", async () => {
    const many = Object.fromEntries(Array.from({ length: 300 }, (_, n) => [`a-rather-long-name-${n}.txt`, ""]));
    const shop = project({ files: many, policy: { checks: ["seq -f '\"%g\"' 5000; exit 1"] } });
    await shop.run([{ status: 401 }]);
    expect(Buffer.byteLength(shop.model.requests[0].body)).toBeLessThanOrEqual(7000);
  });
});
