import { existsSync, linkSync, realpathSync, rmSync, statSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { scratch, writeFiles } from "../../support/scratch.ts";
import { contentsOf, projectWithCopy, sh } from "./support.ts";

const bytes = Buffer.from("new");

describe("files", () => {
  test("new files are listed without ignored or changed ones, and without taking a snapshot", async () => {
    const { copy } = await projectWithCopy({ a: "1", ".gitignore": "*.log\n" });
    writeFiles(copy.folder, { a: "2", "out/report.xml": "x", "run.log": "x" });
    expect([await copy.newFiles(), await copy.files()]).toEqual([["out/report.xml"], [".gitignore", "a"]]);
  });

  test("each problem has its name", async () => {
    const { copy } = await projectWithCopy({ a: "12345", "d/b": "1" });
    sh(copy.folder, "mkfifo pipe; ln -s loop loop; ln -s .. up; ln -s /etc absolute");
    const problems = {
      outside: ["../x", "/etc/passwd", "d/../../x", "up/x", "absolute/passwd", "loop", "a\0"],
      missing: ["gone", "a/b", "x".repeat(300)],
      not_a_file: ["d", "", ".", "pipe"],
      too_large: ["a"],
    };
    for (const [problem, paths] of Object.entries(problems)) {
      for (const path of paths) expect(await copy.read(path, 4), path).toEqual({ problem });
    }
    for (const path of [...problems.outside, ".git/config"])
      expect(await copy.write(path, bytes), path).toEqual({ problem: "outside" });
    for (const path of [...problems.not_a_file, "a/b", "x".repeat(300)])
      expect(await copy.write(path, bytes), path).toEqual({ problem: "not_a_file" });
    expect([await copy.remove("gone"), await copy.remove("d"), await copy.remove("/a")]).toEqual([
      { problem: "missing" },
      { problem: "not_a_file" },
      { problem: "outside" },
    ]);
  });

  test("a write keeps the mode and follows a link inside the copy; a removal takes the link itself", async () => {
    const { copy, changed } = await projectWithCopy({ "bin/run": "1", "only/child": "1" });
    sh(copy.folder, "chmod 555 bin/run; ln -s bin/run alias");
    const base = await copy.snapshot();
    expect(await copy.locate("./only/../alias")).toBe("bin/run");
    await copy.write("alias", bytes);
    expect(await changed(await copy.snapshot(["alias"]), base)).toEqual(["M bin/run"]);
    expect(statSync(join(copy.folder, "bin/run")).mode & 0o777).toBe(0o555);
    await Promise.all([copy.remove("alias"), copy.remove("only/child"), copy.write("only", bytes)]);
    expect(contentsOf(copy.folder)).toEqual({ "bin/run": "new", only: "new" });
  });

  test("a write does not reach through a hard link", async () => {
    const { copy } = await projectWithCopy({});
    const outside = scratch();
    writeFiles(outside, { canary: "safe" });
    linkSync(join(outside, "canary"), join(copy.folder, "a"));
    await copy.write("a", bytes);
    expect(contentsOf(outside)).toEqual({ canary: "safe" });
  });

  test("no path leaves the copy, whatever links are in it", async () => {
    const { copy, tree, repository } = await projectWithCopy({ "a/b": "inside", c: "inside" });
    const outside = join(dirname(copy.folder), "outside");
    const canaries = { a: "CANARY", "b/c": "CANARY" };
    writeFiles(outside, canaries);
    const path = fc
      .array(fc.constantFrom("a", "b", "c", "..", ".", "", "outside"), { minLength: 1, maxLength: 5 })
      .map((names) => names.join("/"));
    const target = fc.oneof(
      path.filter(Boolean),
      fc.constantFrom(outside, `${outside}/a`, "../outside", "../../outside/b", "../outside/new"),
    );
    const links = fc.array(fc.tuple(fc.constantFrom("a", "b", "c", "a/b", "a/c"), target), { maxLength: 3 });
    const stays = fc.asyncProperty(links, fc.array(path, { minLength: 10, maxLength: 20 }), async (planted, paths) => {
      // Deepest first, so that planting never itself goes through a link.
      for (const [name, to] of planted.toSorted(([a], [b]) => b.length - a.length)) {
        rmSync(join(copy.folder, name), { recursive: true, force: true });
        symlinkSync(to, join(copy.folder, name));
      }
      const query = { pattern: "CANARY", path: ".", visible: () => true, maxMatches: 9 };
      expect(await copy.search(query, new AbortController().signal)).toEqual([]);
      for (const each of paths) {
        const located = await copy.locate(each);
        const file = located !== undefined && join(copy.folder, located);
        if (file && existsSync(file)) expect(realpathSync(file)).toBe(file);
        expect(String(await copy.read(each, 99))).not.toBe("CANARY");
        await copy.write(each, bytes);
      }
      for (const file of await copy.find(["**"]))
        expect(realpathSync(join(copy.folder, file))).toBe(join(copy.folder, file));
      const taken = await repository.read(await copy.snapshot(paths), [...(await copy.files())]);
      expect([...taken.values()].map(String)).not.toContain("CANARY");
      for (const each of paths.slice(0, 5)) await copy.remove(each);
      await copy.restore(tree);
      expect([contentsOf(outside), contentsOf(copy.folder)]).toEqual([canaries, { "a/b": "inside", c: "inside" }]);
    });
    await fc.assert(stays, { seed: 1, numRuns: Number(process.env.RUNS ?? 40) });
  });

  test("find sees ignored files, and no link or pipe", async () => {
    const { copy } = await projectWithCopy({ ".gitignore": "target" });
    writeFiles(copy.folder, { "target/r/a.xml": "", "m/target/r/b.xml": "", "m/target/r/c.txt": "", "d.xml": "" });
    sh(copy.folder, "ln -s a.xml target/r/link.xml; mkfifo target/r/pipe.xml");
    expect(await copy.find(["**/target/r/*.xml"])).toEqual(["m/target/r/b.xml", "target/r/a.xml"]);
    expect(await copy.find(["./d.xml", "m/target/r/c.txt", "../*"])).toEqual(["d.xml", "m/target/r/c.txt"]);
    expect(await copy.find([])).toEqual([]);
  });

  test("dispose removes what commands leave: locked folders, and paths too long to name", async () => {
    const { copy, tree } = await projectWithCopy({ a: "1" });
    const deep = `for i in $(seq 30); do mkdir ${"d".repeat(200)}; cd -P ${"d".repeat(200)}; done; touch f`;
    sh(copy.folder, `mkdir -p node_modules/x; touch node_modules/x/f; chmod 0 node_modules/x; bash -c '${deep}'`);
    expect(await copy.snapshot()).toBe(tree);
    await copy.restore(tree);
    await copy.dispose();
    expect(existsSync(copy.folder)).toBe(false);
  });
});

describe("search", () => {
  const search = (copy, pattern, rest = {}, signal = new AbortController().signal) =>
    copy.search({ pattern, path: ".", visible: () => true, maxMatches: 50, ...rest }, signal);

  test("finds lines in the visible text files under a path", async () => {
    const { copy } = await projectWithCopy({
      "-a é": "no\r\nneedle\r\n",
      "src/b": "needle 1\nneedle 2",
      "src2/c": "needle",
      secret: "needle",
      binary: "needle\n\0",
      latin: Buffer.from("needle \xe9", "latin1"),
      long: `${"x".repeat(9000)} pin`,
      ".ignore": "*",
    });
    const places = async (...query) => (await search(copy, ...query)).map(({ path, line }) => `${path}:${line}`);
    expect(await search(copy, "^needle$", { visible: (path) => path !== "secret" })).toEqual([
      { path: "-a é", line: 2, text: "needle" },
      { path: "src2/c", line: 1, text: "needle" },
    ]);
    expect(await places("needle", { path: "src/" })).toEqual(["src/b:1", "src/b:2"]);
    expect(await places("needle", { maxMatches: 3 })).toEqual(["-a é:2", "latin:1", "secret:1"]);
    expect([await places("needle", { path: ".." }), await places("--files")]).toEqual([[], []]);
    expect((await search(copy, "pin"))[0].text.length).toBeLessThan(600);
  });

  test("reaches the last of more files than one command line holds", async () => {
    const names = Array.from({ length: 400 }, (_, n) => `${"n".repeat(200)}${1000 + n}`);
    const { copy } = await projectWithCopy(Object.fromEntries(names.map((name) => [name, "needle"])));
    expect((await search(copy, "needle", { maxMatches: 399 })).map(({ path }) => path)).toEqual(names.slice(0, 399));
  });

  test("explains a bad pattern, and stops when aborted", async () => {
    const { copy } = await projectWithCopy({});
    expect(await search(copy, "total(")).toEqual({ invalid: expect.stringContaining("unclosed group") });
    for (const pattern of ["a\0", "a\nb", "a".repeat(200_000)])
      expect(await search(copy, pattern)).toHaveProperty("invalid");
    await expect(search(copy, "a", {}, AbortSignal.abort())).rejects.toMatchObject({ name: "AbortError" });
  });
});
