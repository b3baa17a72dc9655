import { expect, onTestFinished, test, vi } from "vitest";
import { verifyMemory } from "../../src/memory/api/records.ts";
import { commit, writeFiles } from "../support/scratch.ts";
import { GUIDE, remembering } from "./support.ts";

const PATH = "docs/prices.md";

test.for([
  ["other lines change", { [PATH]: GUIDE.replace("two", "three") }, `${PATH}:4-5`],
  ["lines are put above", { [PATH]: `Draft.\n\n${GUIDE}` }, `${PATH}:6-7`],
  ["it gets CRLF, a BOM and trailing spaces", { [PATH]: `\ufeff${GUIDE.replaceAll("\n", " \r\n")}` }, `${PATH}:4-5`],
  ["a blank line is put between them", { [PATH]: GUIDE.replace("Then", "\nThen") }, `${PATH}:4-6`],
  ["the file is renamed", { [PATH]: null, "PRICES.txt": GUIDE }, "PRICES.txt:4-5"],
  ["the file is renamed and edited", { [PATH]: null, "guide/money.md": `Draft.\n${GUIDE}` }, "guide/money.md:5-6"],
])("a record stays fresh when %s", async ([, files, source_ref]) => {
  const { cwd, add, list } = remembering();
  await add();
  commit(cwd, files);
  expect(await list()).toMatchObject([{ stale: false, source_ref }]);
});

test.for([
  ["a word changes", { [PATH]: GUIDE.replace("first", "last") }, /have changed/],
  ["a line is put between them", { [PATH]: GUIDE.replace("Then", "Round.\nThen") }, /have changed/],
  ["they change places", { [PATH]: "Then multiply.\nSubtract first.\n" }, /have changed/],
  ["the old text lives on in an archive", { [PATH]: "Multiply first.\n", "docs/old.md": GUIDE }, /have changed/],
  ["the file becomes binary", { [PATH]: `${GUIDE}\0` }, /have changed/],
  ["the file goes, though a copy always stood beside it", { [PATH]: null }, /is gone/],
  ["the file is renamed to a secret one", { [PATH]: null, ".ssh/prices.md": GUIDE }, /is gone/],
  ["the policy comes to forbid the file", { "belay.yaml": { forbid: ["docs"] } }, /policy/],
])("a record goes stale when %s", async ([, files, reason]) => {
  const { cwd, add, list } = remembering({ "copy.md": GUIDE });
  await add();
  commit(cwd, files);
  expect(await list()).toMatchObject([
    { status: "verified", stale: true, stale_reason: expect.stringMatching(reason) },
  ]);
});

test("an identical line elsewhere does not vouch for one that changed", async () => {
  const { cwd, add, list } = remembering({ "limits.py": "def a():\n  return 3\ndef b():\n  return 3\n" });
  await add("b allows three tries", { source: "limits.py:4" });
  writeFiles(cwd, { "limits.py": "def a():\n  return 3\ndef b():\n  return 5\n" });
  expect(await list()).toMatchObject([{ stale: true }]);
});

test("undoing the change makes the record fresh again", async () => {
  const { cwd, add, list } = remembering();
  await add();
  writeFiles(cwd, { [PATH]: "Gone.\n" });
  expect(await list()).toMatchObject([{ stale: true }]);
  writeFiles(cwd, { [PATH]: GUIDE });
  expect(await list()).toMatchObject([{ stale: false }]);
});

test("verify ties a record to the lines that took the place of its own", async () => {
  const { cwd, place, add, list } = remembering();
  const { memory_id } = await add();
  const edited = `Draft.\n\n${GUIDE.replace("Then multiply.", "Then round.\nThen multiply it.")}`;
  const repo_revision = commit(cwd, { [PATH]: edited });
  const verified = await verifyMemory(memory_id.slice(0, 5), { ...place, by: "second" });
  expect(verified).toMatchObject({ stale: false, source_ref: `${PATH}:6-8`, validated_by: "second", repo_revision });
  commit(cwd, { [PATH]: edited.replace("round", "floor") });
  expect(await list()).toMatchObject([{ stale: true }]);
});

test("verify asks for a source when the lines were deleted", async () => {
  const { cwd, place, add } = remembering();
  const { memory_id } = await add();
  commit(cwd, { [PATH]: GUIDE.replace("Subtract first.\nThen multiply.\n", ""), "TAX.md": "Subtract.\n" });
  await expect(verifyMemory(memory_id, place)).rejects.toMatchObject({ next: expect.stringContaining("--source") });
  expect(await verifyMemory(memory_id, { ...place, source: "TAX.md" })).toMatchObject({
    stale: false,
    source_ref: "TAX.md",
  });
});

test("a record expires, and only a new expiry revives it", async () => {
  vi.useFakeTimers({ toFake: ["Date"], now: Date.parse("2030-01-01") });
  onTestFinished(() => void vi.useRealTimers());
  const { place, add, asRun } = remembering();
  const { memory_id, expires_at } = await add(undefined, { expires: "30d" });
  expect(expires_at).toBe("2030-01-31T00:00:00.000Z");
  const run = await asRun();
  expect((await run.recall()).facts).toHaveLength(1);

  vi.setSystemTime(Date.parse("2030-01-31"));
  expect(await run.recall()).toMatchObject({ facts: [], stale: [{ why: "it expired on 2030-01-31" }] });
  await expect(verifyMemory(memory_id, place)).rejects.toMatchObject({ code: "expired" });
  expect(await verifyMemory(memory_id, { ...place, expires: "never" })).toMatchObject({
    stale: false,
    expires_at: null,
  });
  expect((await run.recall()).facts).toHaveLength(1);
});
