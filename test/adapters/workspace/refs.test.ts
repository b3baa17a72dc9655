import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { runGit } from "../../../src/adapters/workspace/git.ts";
import { openRepository } from "../../../src/adapters/workspace/repository.ts";
import { commit, git, repositoryWith, scratch, writeFiles } from "../../support/scratch.ts";
import { cloneOf, contentsOf, failure, nothing, open, project, sh, withEnvironment } from "./support.ts";

const opening = (cwd) => openRepository({ cwd, stateFolder: scratch() });

describe("opening", () => {
  test("a folder that is no checkout is refused", async () => {
    await expect(opening(scratch())).rejects.toMatchObject(failure("not_a_repository"));
    await expect(opening(join(scratch(), "gone"))).rejects.toMatchObject(failure("not_a_repository"));
    await expect(opening(cloneOf(repositoryWith({}), "--bare"))).rejects.toMatchObject(failure("not_a_repository"));
  });

  test("a repository with no commit says so, whatever is asked", async () => {
    const root = scratch();
    git(root, "init", "-q");
    const repository = await opening(root);
    for (const ask of [
      () => repository.resolve("main"),
      () => repository.workingTree(),
      () => repository.forkPoint("HEAD"),
    ]) {
      await expect(ask()).rejects.toMatchObject(failure("no_commit"));
    }
  });

  test("a missing git is named", async () => {
    withEnvironment({ PATH: scratch() });
    await expect(opening(scratch())).rejects.toMatchObject(failure("git_missing"));
  });

  test("another user's repository is refused with a next step, and opens once it is trusted", async () => {
    const [root, home] = [repositoryWith({ a: "1" }), scratch()];
    withEnvironment({ HOME: home, GIT_CONFIG_NOSYSTEM: "1", GIT_TEST_ASSUME_DIFFERENT_OWNER: "1" });
    await expect(opening(root)).rejects.toMatchObject({
      code: "dubious_ownership",
      next: expect.stringContaining(`safe.directory ${root}`),
    });
    writeFiles(home, { ".gitconfig": `[safe]\ndirectory = ${root}\n` });
    const { repository, tree } = await open(root);
    expect(await repository.workingTree()).toBe(tree);
  });

  test("a subfolder, a linked worktree and a git hook's variables all lead to the right checkout", async () => {
    const root = repositoryWith({ "src/a": "1" });
    const linked = join(scratch(), 'work: "tree" é');
    git(root, "worktree", "add", "-q", "-b", "side", linked);
    writeFiles(linked, { "src/a": "2" });
    withEnvironment({ GIT_DIR: join(root, ".git"), GIT_INDEX_FILE: join(root, ".git/index") });
    const { repository, changed } = await open(join(linked, "src"));
    expect(repository.root).toBe(linked);
    expect(await changed(await repository.workingTree())).toEqual(["M src/a"]);
  });

  test("SHA-256 objects work, as do a colon and a quote in the repository's path", async () => {
    const root = join(scratch(), 'a:"b"');
    git(scratch(), "init", "-q", "--object-format=sha256", root);
    commit(root, { a: "1" });
    const { repository, tree, changed, head } = await open(root);
    const copy = await repository.checkout(tree, { hidden: nothing });
    writeFiles(copy.folder, { b: "2" });
    expect(contentsOf(copy.folder)).toEqual({ a: "1", b: "2" });
    expect(await changed(await copy.snapshot())).toEqual(["A b"]);
    expect(git(copy.folder, `--git-dir=${await repository.history(head, tree, nothing)}`, "status", "-s")).toBe("?? b");
  });

  test("a git that hangs is ended", async () => {
    const root = repositoryWith({ a: "1" });
    const call = { cwd: root, env: process.env, config: {}, timeoutMs: 200 };
    sh(root, "mkfifo pipe");
    await expect(runGit(["apply", "pipe"], call)).rejects.toMatchObject(failure("git_timeout"));
  });
});

describe("resolve", () => {
  test("takes branches, annotated tags and abbreviations, even beside a file of the same name", async () => {
    const { root, repository, head, tree } = await project({ main: "1" });
    git(root, "tag", "-am", "one", "v1");
    commit(root, { main: "2" });
    for (const ref of ["v1", "main~1", head.slice(0, 8)])
      expect(await repository.resolve(ref)).toEqual({ commit: head, tree });
  });

  test("refuses what is not one commit", async () => {
    const { repository, tree } = await project({ a: "1" });
    for (const ref of ["nope", "", "--all", "HEAD..HEAD", "^HEAD", "HEAD:a", "a", "HEAD~5", tree, "x\0"]) {
      await expect(repository.resolve(ref)).rejects.toMatchObject(failure("unknown_ref"));
    }
  });
});

describe("forkPoint", () => {
  const fork = async (root) => (await (await opening(root)).forkPoint("HEAD")).commit;

  test("is where a branch left the default one, whatever the remote calls that", async () => {
    const origin = repositoryWith({ a: "1" });
    git(origin, "branch", "-m", "release/next");
    const root = cloneOf(origin);
    const pushed = git(root, "rev-parse", "HEAD");
    const unpushed = commit(root, { a: "2" });
    expect(await fork(root)).toBe(pushed);
    git(root, "switch", "-qc", "work");
    commit(root, { a: "3" });
    expect(await fork(root)).toBe(unpushed);
  });

  test("says when a shallow clone is too short, and when there is nothing to compare with", async () => {
    const origin = repositoryWith({ a: "1" });
    git(origin, "switch", "-qc", "work");
    commit(origin, { a: "2" });
    const onlyWork = cloneOf(origin, "--depth=1");
    git(onlyWork, "remote", "set-head", "origin", "-d");
    await expect(fork(onlyWork)).rejects.toMatchObject({ next: expect.stringContaining("--unshallow") });
    git(origin, "switch", "-q", "main");
    await expect(fork(cloneOf(origin, "--depth=1", "--no-single-branch", "-b", "work"))).rejects.toMatchObject(
      failure("shallow_clone"),
    );
    git(origin, "switch", "-q", "--orphan", "pages");
    commit(origin, { b: "1" });
    await expect(fork(origin)).rejects.toMatchObject(failure("no_merge_base"));
  });
});
