import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { apply } from "../../src/index.ts";
import { BUG, edit, FIXED, finish, fix, project, SOURCE, standing, write } from "../support/project.ts";

test("a file that is not UTF-8 is spliced or refused, and never corrupted", async () => {
  const shop = project();
  const [latin, wide] = [join(shop.cwd, "docs/latin.txt"), join(shop.cwd, "docs/wide.txt")];
  writeFileSync(latin, Buffer.from("fee=Gebühr\ntax=before\n", "latin1"));
  writeFileSync(wide, Buffer.from("tax\n", "utf16le"));
  const run = await shop.run([
    write("docs/latin.txt", "fee=Geb\uFFFDhr\ntax=after\n"),
    edit("docs/latin.txt", "before", "später"),
    edit("docs/wide.txt", "x", "xes"),
    edit("docs/latin.txt", "before", "after"),
    fix,
    finish,
  ]);
  expect(shop.results().slice(0, 3)).toEqual(Array(3).fill(expect.stringMatching(/^error: .* is not UTF-8/)));
  await apply(run.run, shop.place);
  expect([readFileSync(latin, "latin1"), readFileSync(wide, "utf16le")]).toEqual(["fee=Gebühr\ntax=after\n", "tax\n"]);
});

test("a rewrite keeps the file's endings, and may not stand a comment in for code", async () => {
  const rest = "\nexport function refund(paid, fee) {\n  const left = paid - fee;\n  return Math.max(0, left);\n}\n";
  const windows = (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`;
  const shop = project({ files: { "src/total.js": windows(SOURCE + rest) } });
  const fixed = SOURCE.replace(BUG, FIXED);
  const run = await shop.run([
    write("src/total.js", `${fixed}\n// ... rest of the file unchanged ...\n`),
    write("src/total.js", fixed + rest),
    finish,
  ]);
  expect(shop.results()[0]).toMatch(/^error: Nothing was written: the comment on line 5/);
  await apply(run.run, shop.place);
  expect(shop.file("src/total.js")).toBe(windows(fixed + rest));
});

test("the agent is told at once when its edit leaves a file that no longer parses", async () => {
  const files = { "src/a.py": "def a():\n    x = 1\n    return x\n", "src/a.json": '{"a": 1}\n', "src/old.js": "((\n" };
  const shop = project({ files });
  const run = await shop.run([
    write("src/a.py", "def a():\n    x = 1\n      return x\n"),
    write("src/a.py", files["src/a.py"]),
    edit("src/a.json", "1}", "1"),
    write("src/a.json", files["src/a.json"]),
    write("src/old.js", "(((\n"),
    fix,
    finish,
  ]);
  const told = shop.results().map((result) => /does not parse \((.*?)\)/.exec(result)?.[1]);
  expect(told).toEqual(["line 3: unexpected indent", undefined, "line 2", undefined, undefined, undefined]);
  expect(standing(run)).toBe("succeeded");
});
