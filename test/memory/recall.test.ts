import { readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { openSearch } from "../../src/adapters/search/sqlite.ts";
import { gc } from "../../src/admin/api/gc.ts";
import { finish, fix, project } from "../support/project.ts";
import { commit, git, writeFiles } from "../support/scratch.ts";
import { RULE, remembering, TASK } from "./support.ts";

const paths = (hits) => hits.map(({ source }) => source.split("@")[0]);
const bytes = (value) => Buffer.byteLength(JSON.stringify(value));
const indexed = ({ lab }) => openSearch(lab.stateFolder, lab.repository.id).withIndex((index) => index.keys("docs"));

test("a run is told the rules that bear on its task, with their source", async () => {
  const { add, asRun } = remembering();
  const { memory_id: id } = await add();
  await add("Releases are cut on Tuesdays from the stable branch");
  const run = await asRun();
  const source = `docs/prices.md@${run.revision}:4-5`;
  expect(await run.recall()).toEqual({
    facts: [{ id, kind: "repo_rule", content: RULE, source }],
    stale: [],
    hits: [],
  });
  expect(await run.search("coupon")).toEqual([{ source, text: `[verified repo_rule] ${RULE}` }]);
  expect((await run.recall("Reword docs/prices.md.")).facts).toHaveLength(2);
  expect((await run.recall("Reword olddocs/prices.md")).facts).toEqual([]);
});

test("only a stale rule or decision that bears on the task stops it, and nothing stale is a fact", async () => {
  const { cwd, add, asRun } = remembering();
  for (const kind of ["repo_rule", "architecture_decision", "verified_fact", "run_artifact"]) await add(RULE, { kind });
  await add("Releases are cut on Tuesdays from the stable branch");
  commit(cwd, { "docs/prices.md": "Rewritten.\n" });
  const run = await asRun();
  const { facts, stale } = await run.recall();
  expect(facts).toEqual([]);
  expect(stale.map(({ kind }) => kind).sort()).toEqual(["architecture_decision", "repo_rule"]);
  expect(await run.search("coupon tax")).toEqual([]);
  expect((await run.recall(TASK, 0)).stale).toHaveLength(1);
  const long = `${Array.from({ length: 5000 }, (_, n) => `word${n}`).join(" ")} ${TASK}`;
  expect((await run.recall(long)).stale).toHaveLength(2);
});

test("whatever there is to tell, it fits the room", async () => {
  const pages = Array.from({ length: 30 }, (_, n) => [
    `docs/${n}.md`,
    `Customers pay "tax" on coupons, page ${n}. 税🧾\n`,
  ]);
  const { add, asRun } = remembering({ ...Object.fromEntries(pages), "AGENTS.md": 'Be "brief" 🧾.\n'.repeat(900) });
  for (let n = 0; n < 12; n++) await add(`${RULE}, case ${n}`);
  const run = await asRun();
  const fits = fc.asyncProperty(fc.integer({ min: 60, max: 20_000 }), async (maxBytes) => {
    const recalled = await run.recall(TASK, maxBytes);
    expect(bytes(recalled)).toBeLessThanOrEqual(maxBytes);
    expect(recalled.conventions?.text ?? "").not.toMatch(/\p{Cs}/u);
    expect(bytes(await run.search(TASK, maxBytes))).toBeLessThanOrEqual(maxBytes);
  });
  await fc.assert(fits, { seed: 1, numRuns: 25 });
  const { facts, conventions } = await run.recall(TASK, 1500);
  expect(facts.length).toBeGreaterThan(3);
  expect(conventions.text).toMatch(/^Be "brief".{200,}\[…\]$/s);
});

test("conventions come from AGENTS.md, else CLAUDE.md, also through a link that may be read", async () => {
  const { cwd, asRun } = remembering({
    "CLAUDE.md": "\ufeffUse tabs.\r\nBe kind.\r\n",
    "docs/bots.md": "Use spaces.\n",
  });
  const first = await asRun();
  expect((await first.recall("tabs")).hits).toEqual([]);
  expect((await first.recall()).conventions).toEqual({
    source: `CLAUDE.md@${first.revision}:1-2`,
    text: "Use tabs.\nBe kind.",
  });
  symlinkSync("docs/bots.md", join(cwd, "AGENTS.md"));
  expect((await (await asRun()).recall()).conventions.text).toBe("Use spaces.");
  expect((await (await asRun((path) => path !== "docs/bots.md")).recall()).conventions.text).toContain("tabs");
});

test("a hit names its lines and revision, and one word in common is not enough", async () => {
  const { asRun } = remembering({
    "README.md": "# Shop\n\nA shop.\n\n## Refunds\n\nA refund goes back to the card.\n",
  });
  const run = await asRun();
  expect(await run.search("How are cards refunded?")).toEqual([
    { source: `README.md@${run.revision}:5-7`, text: "## Refunds\n\nA refund goes back to the card." },
  ]);
  expect(await run.search("graphics card driver crashes")).toEqual([]);
});

test("documents are found in any script", async () => {
  const samples = {
    zh: ["我们先扣除优惠券再计算税额。", "优惠券的税额"],
    ja: ["クーポンを引いた後に消費税を計算します。", "消費税の計算"],
    ko: ["쿠폰을 먼저 빼고 세금을 계산합니다.", "쿠폰 세금"],
    th: ["หักคูปองก่อนคำนวณภาษี", "ภาษี"],
    ru: ["Скидка вычитается до начисления налога.", "НАЛОГ и скидки"],
    ar: ["يتم خصم القسيمة قبل الضريبة", "الضريبة"],
    hi: ["कर से पहले कूपन घटाया जाता है", "कूपन"],
    fr: ["La réduction est déduite d'abord.", "reduction deduite"],
    code: ["Call applyLoyaltyBonus() once.", "loyalty_bonus"],
  };
  const { asRun } = remembering(
    Object.fromEntries(Object.entries(samples).map(([name, [text]]) => [`${name}.md`, text])),
  );
  const run = await asRun();
  for (const [name, [, query]] of Object.entries(samples))
    expect(paths(await run.search(query))).toEqual([`${name}.md`]);
  expect(paths(await run.search("税")).sort()).toEqual(["ja.md", "zh.md"]);
  expect(await run.search("数据库连接失败")).toEqual([]);
});

test("a query is never read as the index's syntax", async () => {
  const { add, asRun } = remembering();
  await add();
  const run = await asRun();
  for (const query of ["NOT integers", '"integers', "integers*)", "-integers", "^integers OR", "terms:integers\0"]) {
    expect(paths(await run.search(query))).toEqual(["docs/prices.md"]);
  }
  expect(await run.search("integ*")).toEqual([]);
  const anyText = fc.asyncProperty(fc.string({ unit: "binary" }), async (query) =>
    Array.isArray(await run.search(query)),
  );
  await fc.assert(anyText, { seed: 1, numRuns: 100 });
});

test("what the asker may not read never comes back, even if another has indexed it", async () => {
  const { add, asRun } = remembering({ "hr/pay.md": "Salaries rise in April.\n" });
  await add("Salaries are reviewed in April", { source: "hr/pay.md" });
  expect(await (await asRun()).search("salaries in April")).toHaveLength(2);
  const narrow = await asRun((path) => !path.startsWith("hr/"));
  expect(await narrow.search("salaries in April")).toEqual([]);
  expect(await narrow.recall("salaries in April")).toEqual({ facts: [], stale: [], hits: [] });
});

test("secrets in a document stay out of the hits, whose lines stay true", async () => {
  const key = `-----BEGIN ${"PRIVATE"} KEY-----\n${`${"QUJD".repeat(16)}\n`.repeat(3)}-----END ${"PRIVATE"} KEY-----`;
  const files = { "DEPLOY.md": `${key}\n# Staging\nSign in with plain-words-as-a-key.\n` };
  const run = await remembering(files, { OPENAI_API_KEY: "plain-words-as-a-key" }).asRun();
  expect(await run.search("staging")).toEqual([
    { source: `DEPLOY.md@${run.revision}:6-7`, text: "# Staging\nSign in with [redacted]." },
  ]);
});

test("each run sees the documents and commits of its own base alone", async () => {
  const { cwd, asRun } = remembering({ "NOTES.md": "We ship by barge.\n" });
  const earlier = await asRun();
  const message = "Ship by zeppelin\n\nRivers freeze.\n\nSigned-off-by: test <test@example.invalid>";
  const id = commit(cwd, { "NOTES.md": "We fly.\n" }, message);
  const later = await asRun();
  expect(await later.search("zeppelin")).toEqual([
    { source: `commit ${id.slice(0, 8)}`, text: "Ship by zeppelin\n\nRivers freeze." },
  ]);
  expect(await earlier.search("zeppelin")).toEqual([]);
  expect(paths(await earlier.search("barge"))).toEqual(["NOTES.md"]);
  expect(await later.search("barge")).toEqual([]);
});

test("a past run is found by its title, once however often it was run", async () => {
  const shop = project();
  await shop.run([fix, finish]);
  const { run: id } = await shop.run([fix, finish]);
  const [here, elsewhere] = [remembering(), remembering({}, shop.env)];
  Object.assign(here.place, shop.place);
  expect(await (await here.asRun()).search("taxed coupon")).toEqual([
    { source: `run ${id.slice(0, 8)}`, text: "Coupons are taxed\n[succeeded]" },
  ]);
  expect(await (await elsewhere.asRun()).search("taxed coupon")).toEqual([]);
});

test("the index takes in a bounded amount at a time, keeps renamed files, and sheds old ones", async () => {
  const large = (name) => `${name}\n\n${`${"-".repeat(900)}\n`.repeat(1000)}`;
  const many = Array.from({ length: 510 }, (_, n) => [`old/${n}.md`, `Page ${n}\n`]);
  const files = {
    "a.md": large("Aardvark"),
    "b.md": large("Badger"),
    "x/y/c.md": large("Camel"),
    "huge.md": large("Hippo").repeat(2),
  };
  const { cwd, asRun } = remembering({ ...files, ...Object.fromEntries(many) });
  const run = await asRun();
  expect(await run.search("camel")).toEqual([]);
  expect(paths(await run.search("camel"))).toEqual(["x/y/c.md"]);
  expect(await run.search("hippo")).toEqual([]);
  expect((await indexed(run)).size).toBe(514);

  git(cwd, "rm", "-rq", "old");
  git(cwd, "mv", "a.md", "z.md");
  expect(paths(await (await asRun()).search("aardvark"))).toEqual(["z.md"]);
  expect((await indexed(run)).size).toBe(4);
});

test("a damaged or collected index is made again", async () => {
  const { cwd, place, add, asRun } = remembering();
  await add();
  writeFiles(cwd, { "TAX.md": "Customers pay no tax on coupons.\n" });
  const run = await asRun();
  const before = await run.recall();
  expect(before).toMatchObject({ facts: [{}], hits: [{}] });
  const folder = join(place.env.BELAY_HOME, "search");
  for (const name of readdirSync(folder)) writeFileSync(join(folder, name), "not a database ".repeat(99));
  expect(await run.recall()).toEqual(before);
  await gc(place);
  expect(readdirSync(folder)).toHaveLength(1);
  await gc({ ...place, olderThanDays: 0 });
  expect(readdirSync(folder)).toEqual([]);
  expect(await run.recall()).toEqual(before);
});

test("a run is told the passages and commits on its subject, and none that only share words with it", async () => {
  const task = `# Refunds are rounded to whole euros

**To reproduce**: install the package with Python, open the command line and print a partial gift voucher.
**Expected behavior**: the output shows cents.`;
  const { cwd, asRun } = remembering({
    ".github/ISSUE_TEMPLATE/bug.md": "Say whether refunds are rounded to euros. To reproduce: Expected behavior:\n",
    "README.md": "Install the package with Python. The command line can print its output as JSON.\n",
    "CHANGELOG.md": "* Print in colour.\n* Round refunds to cents, not whole euros.\n* Drop Python 2.\n",
  });
  commit(cwd, {}, "Fix the expected output of the Python package on the command line");
  commit(cwd, {}, "Refund partial gift vouchers");
  const run = await asRun();
  expect((await run.recall(task)).hits.map(({ text }) => text).sort()).toEqual([
    "* Round refunds to cents, not whole euros.",
    "Refund partial gift vouchers",
  ]);
  expect((await run.recall("Fix the bug")).hits).toEqual([]);
  expect(paths(await run.search("install the Python package"))).toContain("README.md");
});

test("a past run is recalled only for a task on its subject", async () => {
  const shop = project();
  const { run: id } = await shop.run([fix, finish], { task: "Fix the wrong total: coupons are taxed" });
  const here = remembering();
  Object.assign(here.place, shop.place);
  const run = await here.asRun();
  expect(paths((await run.recall("Coupons are taxed twice")).hits)).toEqual([`run ${id.slice(0, 8)}`]);
  expect((await run.recall("Fix the wrong total of visitors")).hits).toEqual([]);
});
