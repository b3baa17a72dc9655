import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { commit, git, scratch, writeFiles } from "../../support/scratch.ts";
import { awkwardFiles, failure, project, sh, treeOf } from "./support.ts";

const BEFORE = { "src/a.txt": "1\n\n2\n3\n", "src/gone.txt": "x\n" };
const AFTER = { "src/a.txt": "1\n\ntwo\n3\n", "src/gone.txt": null, "src/new é.txt": "new\n" };
const crlf = (text) => text.replace(/\r?\n/g, "\r\n");

test("a patch takes one tree to the other exactly", async () => {
  const { repository } = await project({});
  const roundTrip = fc.asyncProperty(awkwardFiles, awkwardFiles, async (before, after) => {
    const [from, to] = [await treeOf(repository, before), await treeOf(repository, after)];
    expect(await repository.applyPatch(from, await repository.patch(from, to))).toBe(to);
  });
  await fc.assert(roundTrip, { seed: 1, numRuns: Number(process.env.RUNS ?? 40) });
});

test("a patch means the same however it was made and saved", async () => {
  const { root, repository, tree, edit } = await project(BEFORE);
  const sides = scratch();
  sh(sides, `cp -r ${root} old; rm -rf old/.git; cp -r old new`);
  writeFiles(join(sides, "new"), AFTER);
  commit(root, { "src/a.txt": "1\n\n2\nthree\n" });
  commit(root, AFTER, "Subject\n\n--- not a header\n");
  const diff = sh(root, "git diff HEAD~2");
  const made = {
    diff,
    mail: sh(root, "git format-patch --stdout -2"),
    "other prefixes": sh(root, "git diff --src-prefix=i/ --dst-prefix=w/ HEAD~2"),
    "two folders": sh(sides, "diff -ruN old new || true"),
    "trimmed by an editor": diff.replace(/^ $/gm, ""),
    "in a chat message": `Here it is:\n\n\`\`\`diff\n${diff}\`\`\`\n`,
  };
  const expected = await edit(AFTER);
  for (const [how, text] of Object.entries(made)) {
    for (const saved of [text, `\ufeff${text}`]) {
      expect
        .soft(await repository.applyPatch(tree, Buffer.from(saved)).catch(String), `${how}: ${saved}`)
        .toBe(expected);
    }
  }
});

test("a patch that git cannot apply as it was saved is refused with the cause", async () => {
  const { root, repository, tree } = await project(BEFORE);
  commit(root, { "src/a.txt": "1\n\ntwo\n3\n" });
  const apply = (text) => repository.applyPatch(tree, Buffer.from(text));
  await expect(apply(crlf(sh(root, "git diff HEAD~")))).rejects.toMatchObject({
    next: expect.stringContaining("CRLF"),
  });
  await expect(apply(sh(root, "git diff --no-prefix HEAD~"))).rejects.toMatchObject({
    next: expect.stringContaining("a/ and b/"),
  });
});

test("a patch to a CRLF file keeps its line endings", async () => {
  const { repository, tree, edit } = await project({ a: "1\r\n2\r\n" });
  const to = await edit({ a: "1\r\ntwo\r\n" });
  expect(await repository.applyPatch(tree, await repository.patch(tree, to))).toBe(to);
});

test("an empty patch changes nothing, and a bad one says what is wrong", async () => {
  const { root, repository, tree, edit } = await project(BEFORE);
  const good = String(await repository.patch(tree, await edit(AFTER)));
  const apply = (text, to = tree) => repository.applyPatch(to, Buffer.from(text));
  expect(await apply("\ufeff\r\n")).toBe(tree);
  await expect(apply(good, await edit({ "src/a.txt": "other\n" }))).rejects.toMatchObject(
    failure("patch_does_not_apply", "src/a.txt"),
  );
  await expect(apply(Buffer.from(`\ufeff${good}`, "utf16le"))).rejects.toMatchObject({
    code: "invalid_patch",
    next: expect.stringContaining("UTF-16"),
  });
  const adding = (path) =>
    `diff --git a/${path} b/${path}\nnew file mode 100644\n--- /dev/null\n+++ b/${path}\n@@ -0,0 +1 @@\n+x\n`;
  commit(root, { image: Buffer.from([0, 1]) });
  const withoutBinary = sh(root, "git diff HEAD~");
  for (const text of [
    "Just words.\n",
    good.slice(0, good.indexOf("+two")),
    adding("../out"),
    adding(".git/hooks/x"),
    withoutBinary,
  ]) {
    await expect(apply(text), text).rejects.toMatchObject(failure("invalid_patch"));
  }
  expect(git(root, "status", "-s")).toBe("");
});
