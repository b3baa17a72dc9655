import { Policy } from "../../src/domain/policy.ts";
import { openProject } from "../../src/project/project.ts";
import { runBaseline } from "../../src/verify/baseline.ts";
import { verify } from "../../src/verify/verify.ts";
import { repositoryWith, scratch, writeFiles } from "../support/scratch.ts";

export const BUGGY = "export const total = (price, coupon) => price * 2 - coupon;\n";
export const SOUND = "export const total = (price, coupon) => (price - coupon) * 2;\n";
export const PLAIN = 'test("plain", () => assert.equal(total(40, 0), 80));';
export const COUPON = 'test("coupon", () => assert.equal(total(40, 8), 64));';
export const CHECK = "node --test";
export const CODE = "src/total.js";
export const TESTS = "test/total.test.js";

export const suite = (...tests) =>
  [
    'import assert from "node:assert/strict";',
    'import test from "node:test";',
    'import { total } from "../src/total.js";',
    ...tests,
    "",
  ].join("\n");

/** A real repository, sandbox and cache. By default the code has one bug, and one of two tests is red. */
export async function shop(files = {}, policy = {}) {
  const all = { "package.json": { type: "module" }, [CODE]: BUGGY, [TESTS]: suite(PLAIN, COUPON), ...files };
  const cwd = repositoryWith(Object.fromEntries(Object.entries(all).filter(([, content]) => content !== null)));
  const progress = [];
  const env = { ...process.env, BELAY_HOME: scratch() };
  const project = await openProject({ cwd, env, onProgress: (text) => progress.push(text) });
  const { repository } = project;
  const base = (await repository.resolve("HEAD")).tree;
  const signal = new AbortController().signal;
  const config = {
    base,
    policy: Policy.parse({ checks: [CHECK], ...policy }),
    scope: ["**"],
    fixes: [],
    criteria: [],
    description: "",
  };
  const contentOf = (value) => (typeof value === "string" ? Buffer.from(value) : value);
  return {
    progress,
    baseline: (more = {}) => runBaseline({ ...config, ...more }, project, signal),
    /** `edits` hold texts, bytes, tree entries, or null for a deletion. */
    async judge(edits, more = {}) {
      const changes = new Map(Object.entries(edits).map(([path, value]) => [path, contentOf(value)]));
      const candidate = changes.size > 0 ? await repository.compose(base, changes) : base;
      progress.length = 0;
      return verify({ ...config, candidate, ...more }, project, more.signal ?? signal);
    },
    async entry(path, mode) {
      return { ...(await repository.list(base)).get(path), mode };
    },
    holdout(hidden) {
      const folder = scratch();
      writeFiles(folder, hidden);
      return repository.importFolder(folder);
    },
  };
}

/** The verdict, then the rules that stand against the change. */
export const gist = ({ verdict, findings }) =>
  [verdict, ...new Set(findings.filter(({ severity }) => severity !== "note").map(({ rule }) => rule))].join(" ");

export const finding = ({ findings }, rule) => findings.find((each) => each.rule === rule);
