import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { scratch, writeFiles } from "../support/scratch.ts";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const PAGES = [
  "README.md",
  "CONTRIBUTING.md",
  "CHANGELOG.md",
  ...readdirSync(join(ROOT, "docs"), { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];

/** A page's text without its fenced code blocks. */
function proseOf(file: string): string {
  return readFileSync(file, "utf8").replace(/^ *(`{3,}).*\n[\s\S]*?^ *\1$/gm, "");
}

/** The anchors that GitHub gives a page's headings. A repeated heading gets `-1`, `-2` and so on. */
function anchorsOf(file: string): string[] {
  const slugs = [...proseOf(file).matchAll(/^#{1,6} +(.+)$/gm)].map(([, heading]) =>
    heading
      .replace(/\[(.*?)\]\(.*?\)/g, "$1")
      .trim()
      .toLowerCase()
      .replace(/[^\p{L}\p{N}_ -]/gu, "")
      .replaceAll(" ", "-"),
  );
  return slugs.map((slug, index) => {
    const earlier = slugs.slice(0, index).filter((other) => other === slug).length;
    return earlier === 0 ? slug : `${slug}-${earlier}`;
  });
}

/** The relative links of a page whose file or anchor does not exist. */
function brokenLinks(file: string): string[] {
  const text = proseOf(file).replace(/(`+).+?\1/g, "code");
  const links = [...text.matchAll(/\]\(([^\s)]+)[^)]*\)|^\[[^\]^]+\]: +(\S+)/gm)].map((match) => match[1] ?? match[2]);
  return links.filter((link) => {
    if (/^[a-z][a-z\d+.-]*:/i.test(link)) return false;
    const [path, anchor] = link.split("#").map(decodeURIComponent);
    const target = path === "" ? file : join(dirname(file), path);
    return (
      !existsSync(target) || (anchor !== undefined && target.endsWith(".md") && !anchorsOf(target).includes(anchor))
    );
  });
}

test.each(PAGES)("every relative link in %s resolves", (page) => {
  expect(brokenLinks(join(ROOT, page))).toEqual([]);
});

test("a missing file or anchor is reported, and a link in code is ignored", () => {
  const folder = scratch();
  writeFiles(folder, {
    "other.md": "# `--deep`, twice\n## Same\n## Same\n```sh\n# A comment\n```\n",
    "page.md": [
      "# Top",
      "[a](#top) [b](other.md#--deep-twice) [c](other.md#same-1) [d](https://example.invalid) `[e](code.md)`",
      "[f](#bottom) [`g`](gone.md) ![h](gone.png) [i](other.md#a-comment)",
      "[j]: lost.md",
    ].join("\n"),
  });
  expect(brokenLinks(join(folder, "page.md"))).toEqual([
    "#bottom",
    "gone.md",
    "gone.png",
    "other.md#a-comment",
    "lost.md",
  ]);
});
