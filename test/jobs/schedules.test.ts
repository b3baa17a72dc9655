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
  const desk = office({ passport, files: { "inbox/one.txt": "1" }, ...setting });
  await scheduleJob("passport.yaml", desk.place);
  const news = [];
  const works = (more) => work({ ...desk.place, untilEmpty: true, onNews: (line) => news.push(line), ...more });
  return { ...desk, news, works, count: async () => (await listRuns(desk.place)).length };
}

test("a worker starts a job when it is due in its zone, and catches up once after downtime", async () => {
  const desk = await scheduled();
  at("01T07:59");
  await desk.works();
  expect(await desk.count()).toBe(0);
  at("01T08:00");
  await desk.works({ audit: true });
  await desk.works();
  expect([await desk.count(), desk.list("a")]).toEqual([1, ["one.txt"]]);

  at("06T12:00");
  await Promise.all([desk.works(), desk.works()]);
  expect(await desk.count()).toBe(2);
  expect(await listJobs(desk.place)).toMatchObject([{ agent_id: "clerk", next_at: "2027-03-07T23:00:00.000Z" }]);

  await unscheduleJob("clerk", desk.place);
  at("20T12:00");
  await desk.works();
  expect(await desk.count()).toBe(2);
});

test("a time that comes while the job is at work waits for it", async () => {
  const wait = "echo in >> log; until [ -f go ]; do sleep 0.05; done; mv inbox/one.txt a; echo out >> log";
  const bindings = {
    actions: { file: { does: "command", run: ["sh", "-c", wait], effect: "reversible", timeout_seconds: 600 } },
    rules: [{ do: [{ action: "file" }] }],
    budget: { max_wall_seconds: 1e6 },
  };
  const desk = await scheduled({ bindings, files: { "inbox/one.txt": "1", "a/.keep": "" } });
  at("01T08:00");
  let looks = 0;
  const working = desk.works({ concurrency: 2, onOutlook: () => looks++ });
  await until(() => desk.lines("log").length > 0);
  at("02T08:00");
  const before = looks;
  await until(() => looks > before + 1);
  expect(await desk.count()).toBe(1);
  writeFiles(desk.cwd, { go: "" });
  await working;
  expect([await desk.count(), desk.lines("log")]).toEqual([2, ["in", "out"]]);
});

test("a job that cannot start is told and stays owed, and a manual one cannot be scheduled", async () => {
  const desk = await scheduled();
  rmSync(join(desk.cwd, "bindings.yaml"));
  at("01T08:00");
  await desk.works();
  expect(desk.news).toContainEqual(expect.stringMatching(/clerk cannot start.*bindings.yaml does not exist/));
  desk.amend({});
  await desk.works();
  expect(desk.list("a")).toEqual(["one.txt"]);
  await expect(scheduleJob("passport.yaml", office().place)).rejects.toMatchObject({ code: "no_schedule" });
});
