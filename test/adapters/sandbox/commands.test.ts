import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { OutputBuffer } from "../../../src/adapters/sandbox/output.ts";
import { SCRATCH } from "../../../src/domain/ports/sandbox.ts";
import { commit, git, repositoryWith, writeFiles } from "../../support/scratch.ts";
import { BACKENDS, sandboxFixture, succeeded } from "./fixture.ts";

describe.each(BACKENDS)("a command %s", (_name, mode) => {
  test("changes the copy, and gives its exit code and interleaved output", async () => {
    const { sh, copy, root, stateFolder, sandbox } = sandboxFixture(mode);
    const result = await sh("echo one; echo two >/dev/stderr; echo three >/dev/stdout; pwd >made; exit 3");
    expect(result).toMatchObject({ end: "exited", exitCode: 3, output: "one\ntwo\nthree\n", reports: {} });
    expect(readFileSync(join(copy, "made"), "utf8")).toBe(`${mode.unsafe || mode.backend ? copy : root}\n`);
    expect(existsSync(join(root, "made"))).toBe(false);
    expect(readdirSync(join(stateFolder, "sandbox/commands"))).toEqual([]);
    expect(sandbox.isolates).toBe(!mode.unsafe);
  });

  test("gets any text as it is, in arguments, variables and standard input", async () => {
    const { sh } = sandboxFixture(mode);
    const shellish = fc.constantFrom("'", '"', "$(id)", "`id`", "\\", "\n", " ", "*", "$&", "é", "日本", "-", "%s");
    const property = fc.asyncProperty(fc.string({ unit: shellish }), async (text) => {
      const argv = ["sh", "-c", 'printf "%s|%s|" "$1" "$TEXT"; cat', "sh", text];
      expect(await sh("", { argv, env: { TEXT: text }, stdin: text })).toMatchObject(
        succeeded(`${text}|${text}|${text}`),
      );
    });
    await fc.assert(property, { seed: 1, numRuns: 15 });
  });

  test("that cannot be run says why", async () => {
    const { sh } = sandboxFixture(mode);
    expect(await sh("", { argv: ["no-such-runner"] })).toMatchObject({
      exitCode: 127,
      output: expect.stringMatching(/no-such-runner/),
    });
    expect(await sh("", { argv: ["ec\0ho"] })).toMatchObject({ exitCode: 126, output: expect.stringMatching(/NUL/) });
  });

  test("finds its files in the scratch folder, whose bin leads the PATH", async () => {
    const { sh } = sandboxFixture(mode);
    const files = { "bin/node": `#!/bin/sh\ncat ${SCRATCH}/data/note >"$OUT/a.xml"`, "data/note": "noted" };
    const result = await sh(`node; mkdir ${SCRATCH}/out/b; echo b >${SCRATCH}/out/b/c`, {
      files,
      env: { OUT: `${SCRATCH}/out` },
    });
    expect(result.reports).toEqual({ "a.xml": "noted", "b/c": "b\n" });
    expect((await sh("true")).reports).toEqual({});
  });

  test("cannot make Belay read a file of the host, or a pipe, as its report", async () => {
    const { sh, home } = sandboxFixture(mode);
    writeFiles(home, { canary: "secret" });
    const planted = await sh(`cd ${SCRATCH}/out; ln -s ${home}/canary a; ln -s ${home} b; mkfifo c`);
    expect([planted.exitCode, planted.reports]).toEqual([0, {}]);
    const replaced = await sh(`cd ${SCRATCH}; rmdir out; ln -s ${home} out`);
    expect([replaced.exitCode, replaced.reports]).toEqual([0, {}]);
  });

  test("has the policy's variables under its own, and none of the host's", async () => {
    const { sh } = sandboxFixture({ ...mode, env: { HOST_TOKEN: "secret" } });
    const result = await sh('echo "$A $B $HOST_TOKEN$VITEST"', {
      policy: { env: { A: "1", B: "1" } },
      env: { B: "2" },
    });
    expect(result).toMatchObject(succeeded("1 2 \n"));
  });

  test("sees the history that it is given, and cannot change it", async () => {
    const source = repositoryWith({ "a.txt": "old\n" });
    const head = commit(source, {}, "the base");
    const { sh, copy } = sandboxFixture({ ...mode, files: { "a.txt": "new\n" } });
    const gitFolder = join(source, ".git");
    const { output } = await sh("git log --format=%s; git diff; git commit --allow-empty -m x; touch .git/hooks/x", {
      gitFolder,
      env: { EMAIL: "a@example.invalid", GIT_AUTHOR_NAME: "a", GIT_COMMITTER_NAME: "a" },
    });
    expect(output).toMatch(/^the base\n.*-old\n\+new\n/s);
    expect(git(source, "rev-parse", "HEAD")).toBe(head);
    expect([existsSync(join(gitFolder, "hooks/x")), existsSync(join(copy, ".git"))]).toEqual([false, false]);
  });

  test("waits for the one before it in the same copy, unless it is aborted", async () => {
    const { sh, copy } = sandboxFixture(mode);
    const waiting = new AbortController();
    const step = "echo in >>log; sleep 0.1; echo out >>log";
    const [first, aborted, last] = [sh(step), sh("echo aborted >>log", {}, waiting.signal), sh(step)];
    setTimeout(() => waiting.abort(new Error("stop")), 0);
    await expect(aborted).rejects.toThrow("stop");
    await Promise.all([first, last]);
    expect(readFileSync(join(copy, "log"), "utf8")).toBe("in\nout\nin\nout\n");
  });
});

test("output keeps its start and its end, however it arrives", () => {
  const property = fc.property(fc.array(fc.string()), fc.nat(40), (chunks, maxBytes) => {
    const output = new OutputBuffer(maxBytes);
    for (const chunk of chunks) output.add(Buffer.from(chunk));
    const [whole, half] = [chunks.join(""), Math.floor(maxBytes / 2)];
    const cut = whole.length - maxBytes;
    const expected = cut > 0 ? `${whole.slice(0, half)}\n[${cut} bytes left out]\n${whole.slice(half + cut)}` : whole;
    expect(output.text()).toBe(expected);
  });
  fc.assert(property, { seed: 1 });
});
