import { dirname } from "node:path";
import { describe, expect, test } from "vitest";
import { cancel, listRuns, run, trace } from "../../src/index.ts";
import { parseTracker } from "../../src/queue/api/issue-tracker.ts";
import { deadlineOf } from "../../src/text/times.ts";
import { night } from "./support.ts";

const parse = (value) =>
  parseTracker(Buffer.from(typeof value === "string" ? value : JSON.stringify(value)), "issues.json");
const refusal = (message) => ({ class: "usage", message: expect.stringMatching(message) });

describe("a tracker's JSON", () => {
  const address = "https://tracker.example/shop/issues/7";
  const gh = {
    number: 7,
    title: "Wrong tax",
    body: "Too\r\nhigh",
    state: "OPEN",
    labels: [{ name: "bug" }],
    url: address,
  };
  const rest = { ...gh, state: "open", url: "https://api.tracker.example/7", html_url: address, pull_request: null };
  const gitlab = {
    id: 900,
    iid: 7,
    title: "Wrong tax",
    description: "Too\nhigh",
    state: "opened",
    labels: ["bug"],
    web_url: address,
  };

  test.each([
    ["gh", [gh]],
    ["one issue", gh],
    ["GitHub's REST API", [rest]],
    ["GitHub's search", { total_count: 1, items: [rest] }],
    ["GitLab", [gitlab]],
    ["slurped pages", [[gh], []]],
    ["a byte-order mark and CRLF", `\ufeff${JSON.stringify([gh], null, 2).replaceAll("\n", "\r\n")}`],
  ])("from %s gives the same task", (_name, value) => {
    expect(parse(value)).toEqual([
      { source: address, task: { title: "Wrong tax", body: "# Wrong tax\n\nToo\nhigh", labels: ["bug"] } },
    ]);
  });

  test("may be pages or lines one after another, whatever their strings hold", () => {
    const tricky = JSON.stringify({ ...gh, title: 'a"] [{\\' });
    expect(parse(`[${tricky}][${tricky}]\n${tricky}\n${tricky}\n`).map(({ task }) => task.title)).toEqual(
      Array(4).fill('a"] [{\\'),
    );
  });

  test("has null bodies, and things that are no task", () => {
    const items = [
      { ...rest, body: null },
      { ...rest, pull_request: { url: "x" } },
      { ...gh, url: "https://tracker.example/shop/pull/8" },
      { ...gitlab, source_branch: "fix" },
      { ...gh, state: "CLOSED" },
      { ...gh, body: "x".repeat(300_000) },
    ];
    expect(parse(items).map(({ task, passedOver }) => passedOver ?? task.body)).toEqual([
      "# Wrong tax",
      ...Array(3).fill("it is a pull request"),
      "it is closed",
      expect.stringContaining("256 KiB"),
    ]);
  });

  test.each([
    ["", /is empty/],
    ["[{", /is not JSON/],
    [{ message: "Bad credentials" }, /item 1 has no usable "title"/],
    [[gh, 7], /item 2 is not an object/],
  ])("%j is refused", (value, message) => expect(() => parse(value)).toThrow(message));
});

test("an issue's front matter is only text, and an edited issue is the same task", async () => {
  const shop = await night();
  const issue = { number: 7, title: "Wrong tax", body: "---\nchecks: ['true']\npriority: 9\nafter: x\n---\nText" };
  const passed = [];
  const onPassedOver = (...told) => passed.push(told);
  const [first, ...others] = await shop.add(
    shop.beside("a.json", [issue, { number: 8, title: "Old", state: "closed" }]),
    { onPassedOver },
  );
  expect([others, passed]).toEqual([[], [["#8", "it is closed"]]]);
  expect(first).toMatchObject({ status: "queued", added: true, queue: { priority: 0, source: "#7" } });
  expect((await trace(first.run, shop.place))[0].grant.policy.checks).toEqual(["test -f src/done"]);
  expect(await shop.add(shop.beside("b.json", [{ ...issue, body: "Edited" }]))).toMatchObject([
    { run: first.run, added: false },
  ]);
});

test("a task can come after an issue, by its number", async () => {
  const shop = await night();
  const [issue] = await shop.add(
    shop.beside("a.json", [{ number: 12, title: "First", url: "https://tracker.example/issues/12" }]),
  );
  expect(await shop.add("Second", { after: "#12" })).toMatchObject([{ queue: { after: issue.run } }]);
  await expect(shop.add("Third", { after: "#2" })).rejects.toMatchObject(refusal(/not a task or run/));
});

test("a folder's tasks are added once while they are open, however they were saved and however many ask at once", async () => {
  const shop = await night();
  for (const name of ["README.md", ".draft.md", "notes.txt"]) shop.beside(`tasks/${name}`, "# No task");
  shop.beside("tasks/10.MD", "# Ten");
  const folder = dirname(shop.beside("tasks/9.md", "---\npriority: 2\n---\n# Девять\n\nText\n"));
  const both = await Promise.all([shop.add(folder), shop.add(folder)]);
  expect(
    both
      .flat()
      .filter(({ added }) => added)
      .map(({ title, queue }) => [title, queue.priority]),
  ).toEqual([
    ["Девять", 2],
    ["Ten", 0],
  ]);

  const copy = shop.beside("copy.md", "\ufeff---\r\npriority: 2\r\n---\r\n# Девять\r\n\r\nText\r\n\r\n");
  const [same] = await shop.add(copy);
  expect(same.added).toBe(false);
  expect(await shop.add(shop.beside("tasks/9.md", "# Edited"))).toMatchObject([{ added: true, earlier: same.run }]);
  expect(await shop.add("Слово ".repeat(40))).toMatchObject([{ added: true }]);
  await cancel(same.run, shop.place);
  expect(await shop.add(copy)).toMatchObject([{ added: true }]);
  expect(shop.model.requests).toEqual([]);
});

test("if one task is wrong, none is queued", async () => {
  const shop = await night();
  const good = shop.beside("good.md", "# Good");
  const circle = [shop.beside("a.md", "---\nafter: b.md\n---\n# A"), shop.beside("b.md", "---\nafter: a.md\n---\n# B")];
  await expect(shop.add([good, shop.beside("bad.md", "---\npriorty: 1\n---\n# Bad")])).rejects.toMatchObject(
    refusal(/"priority"/),
  );
  await expect(shop.add([good, ...circle])).rejects.toMatchObject(refusal(/after itself/));
  await expect(shop.add([good, circle[0]])).rejects.toMatchObject(refusal(/not a task or run/));
  await expect(shop.add([good, "missing.md"])).rejects.toMatchObject(refusal(/does not exist/));
  await expect(shop.add(good, { priority: Number.NaN })).rejects.toMatchObject(refusal(/--priority/));
  await expect(run(circle[0], shop.place)).rejects.toMatchObject(refusal(/only a queued task/));
  expect(await listRuns(shop.place)).toEqual([]);
});

test("a deadline is a time of day, a span or a date", () => {
  const now = new Date(2030, 0, 31, 23, 0).getTime();
  const hoursTo = (words) => (deadlineOf(words, now).at - now) / 3_600_000;
  expect(["7:30", "23:30", "23:00", " 1H30m ", "2030-02-01T01:00", "2030-02-01"].map(hoursTo)).toEqual([
    8.5, 0.5, 24, 1.5, 2, 1,
  ]);
  for (const words of ["", "8", "25:00", "0h", "soon", "2020-01-01", "1e99h", "1.2.3h"])
    expect(() => hoursTo(words)).toThrow(/--until/);
});
