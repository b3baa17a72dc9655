import { rmSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { listJobs, listRuns, scheduleJob, unscheduleJob, work } from "../../src/index.ts";
import { until } from "../support/project.ts";
import { writeFiles } from "../support/scratch.ts";
import { office } from "./support.ts";

const passport = { trigger: { cron: "0 8 * * 1-5", time_zone: "Asia/Tokyo" } };
const at = (time) => vi.setSystemTime(new Date(`2027-03-${time}+09:00`));

afterEach(() => void vi.useRealTimers());

async function scheduled(setting) {
  at("01T07:00");
  const fixture = office({ passport, files: { "inbox/one.txt": "1" }, ...setting });
  await scheduleJob("passport.yaml", fixture.place);
  const news = [];
  const works = (more) => work({ ...fixture.place, untilEmpty: true, onNews: (line) => news.push(line), ...more });
  return { ...fixture, news, works, count: async () => (await listRuns(fixture.place)).length };
}

test("a worker starts a job when it is due in its zone, and catches up once after downtime", async () => {
  const fixture = await scheduled();
  at("01T07:59");
  await fixture.works();
  expect(await fixture.count()).toBe(0);
  at("01T08:00");
  await fixture.works({ audit: true });
  await fixture.works();
  expect([await fixture.count(), fixture.list("a")]).toEqual([1, ["one.txt"]]);

  at("06T12:00");
  await Promise.all([fixture.works(), fixture.works()]);
  expect(await fixture.count()).toBe(2);
  expect(await listJobs(fixture.place)).toMatchObject([{ agent_id: "clerk", next_at: "2027-03-07T23:00:00.000Z" }]);

  await unscheduleJob("clerk", fixture.place);
  at("20T12:00");
  await fixture.works();
  expect(await fixture.count()).toBe(2);
});

test("a time that comes while the job is at work waits for it", async () => {
  const wait = "echo in >> log; until [ -f go ]; do sleep 0.05; done; mv inbox/one.txt a; echo out >> log";
  const bindings = {
    actions: { file: { does: "command", run: ["sh", "-c", wait], effect: "reversible", timeout_seconds: 600 } },
    rules: [{ do: [{ action: "file" }] }],
    budget: { max_wall_seconds: 1e6 },
  };
  const fixture = await scheduled({ bindings, files: { "inbox/one.txt": "1", "a/.keep": "" } });
  at("01T08:00");
  let looks = 0;
  const working = fixture.works({ concurrency: 2, onOutlook: () => looks++ });
  await until(() => fixture.lines("log").length > 0);
  at("02T08:00");
  const before = looks;
  await until(() => looks > before + 1);
  expect(await fixture.count()).toBe(1);
  writeFiles(fixture.cwd, { go: "" });
  await working;
  expect([await fixture.count(), fixture.lines("log")]).toEqual([2, ["in", "out"]]);
});

test("a job that cannot start is told and stays owed, and a manual one cannot be scheduled", async () => {
  const fixture = await scheduled();
  rmSync(join(fixture.cwd, "bindings.yaml"));
  at("01T08:00");
  await fixture.works();
  expect(fixture.news).toContainEqual(expect.stringMatching(/clerk cannot start.*bindings.yaml does not exist/));
  fixture.amend({});
  await fixture.works();
  expect(fixture.list("a")).toEqual(["one.txt"]);
  await expect(scheduleJob("passport.yaml", office().place)).rejects.toMatchObject({ code: "no_schedule" });
});
