import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { commandIn } from "../support/command.ts";
import { commit, git, needsPython, repositoryWith, scratch, writeFiles } from "../support/scratch.ts";
import { FIX, shop } from "./shop.ts";

const policyIn = (repo) => parse(readFileSync(join(repo, "belay.yaml"), "utf8"));

test("init from a subfolder and then verify work with no edit and no commit between them", () => {
  const repo = shop();
  const belay = commandIn(join(repo, "src"));
  expect(belay("init")).toMatchObject({ code: 0, out: expect.stringContaining("npm test") });
  expect(policyIn(repo)).toMatchObject({ checks: ["npm test"] });
  writeFiles(repo, FIX);
  expect(belay.json("verify")).toMatchObject({ verdict: "verified", changed: ["src/tax.js"] });
});

test("its first line names a schema by a path that holds in every clone, and that git does not see", () => {
  const [repo, clone] = [shop(), scratch()];
  commandIn(repo)("init");
  const [, path] = /^# yaml-language-server: \$schema=(.+)\n/.exec(readFileSync(join(repo, "belay.yaml"), "utf8"));
  const keysIn = (folder) => Object.keys(JSON.parse(readFileSync(join(folder, path), "utf8")).properties);
  expect([keysIn(repo), git(repo, "status", "--short")]).toEqual([expect.arrayContaining(["checks"]), "?? belay.yaml"]);

  const outside = scratch();
  symlinkSync(outside, join(clone, dirname(path)));
  git(clone, "init", "-q");
  commit(clone, { "belay.yaml": "level: 2\n" });
  expect(commandIn(clone)("init", "--schema").code).toBe(0);
  expect([keysIn(clone), policyIn(clone), readdirSync(outside)]).toEqual([keysIn(repo), { level: 2 }, []]);
});

test("in a linked worktree, the file is that worktree's", () => {
  const [repo, linked] = [shop(), join(scratch(), "linked")];
  git(repo, "worktree", "add", "-q", linked);
  expect(commandIn(linked).json("init").file).toBe(join(linked, "belay.yaml"));
  expect(existsSync(join(repo, "belay.yaml"))).toBe(false);
});

test("a submodule's project is not taken for the repository's own", () => {
  const repo = shop();
  git(
    repo,
    "-c",
    "protocol.file.allow=always",
    "submodule",
    "add",
    "-q",
    repositoryWith({ "go.mod": "module a" }),
    "lib",
  );
  expect(commandIn(repo).json("init").checks).toEqual(["npm test"]);
  expect(commandIn(join(repo, "lib")).json("init").checks).toEqual(["go test ./..."]);
});

test("an existing file stays, unless --force", () => {
  const repo = shop({ "belay.yaml": "level: 2\n" });
  const belay = commandIn(repo);
  expect(belay("init")).toMatchObject({ code: 1, err: expect.stringContaining("--force") });
  const proposed = parse(belay("init", "--dry-run").out);
  expect(policyIn(repo)).toEqual({ level: 2 });
  expect(belay("init", "--force").code).toBe(0);
  expect(policyIn(repo)).toEqual(proposed);
});

test("--force replaces a symlink, and not what it points to", () => {
  const [repo, outside] = [shop(), scratch()];
  writeFiles(outside, { notes: "mine" });
  symlinkSync(join(outside, "notes"), join(repo, "belay.yaml"));
  commandIn(repo)("init", "--force");
  expect([policyIn(repo).checks, readFileSync(join(outside, "notes"), "utf8")]).toEqual([["npm test"], "mine"]);
});

test("setup is on once the user names package hosts; until then their own registry is suggested, never the project's", () => {
  const repo = repositoryWith({
    "package.json": { devDependencies: { jest: "30" } },
    "package-lock.json": {},
    ".npmrc": "registry=https://theirs.invalid",
  });
  const HOME = scratch();
  writeFiles(HOME, { ".npmrc": "registry=https://mine.invalid" });
  const { unused_setup } = commandIn(repo, { variables: { HOME } }).json("init");
  expect(unused_setup).toMatchObject({ command: "npm ci", hosts: ["mine.invalid"] });
  expect(policyIn(repo).setup).toBeUndefined();
  commandIn(repo, { settings: { package_hosts: ["mine.invalid"] } })("init", "--force");
  expect(policyIn(repo).setup).toBe("npm ci");
});

test("for pip it suggests the index that pip would use, in a line that can be pasted", (context) => {
  needsPython(context, "pip");
  const repo = repositoryWith({ "tests/test_a.py": "def test_a(): pass" });
  const { out } = commandIn(repo, { variables: { PIP_INDEX_URL: "https://me:secret@my-index.invalid/simple" } })(
    "init",
  );
  expect(out).toContain("\n  package_hosts: [my-index.invalid]\n");
});

test("it says so when it finds no tests", () => {
  const repo = repositoryWith({ "notes.txt": "" });
  expect(commandIn(repo)("init")).toMatchObject({ code: 0, out: expect.stringContaining("no way to test") });
});

test("outside a repository it writes nothing and says why", () => {
  const folder = scratch();
  expect(commandIn(folder).json("init").error.code).toBe("not_a_repository");
  expect(existsSync(join(folder, "belay.yaml"))).toBe(false);
});
