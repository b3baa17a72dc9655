import { expect, test } from "vitest";
import { covers } from "../../src/policy/globs.ts";
import { literalGlob, matcher, pathRules } from "../../src/policy/paths.ts";

test.each([
  "src/app/(shop)/[id]/price.js",
  "app/[[...slug]]/page.tsx",
  "app/@modal/(..)photo/[photo-id]/page.tsx",
  "routes/(app)/[id=integer]/+page.svelte",
  "pages/[...all].vue",
  "routes/($lang).$id.tsx",
  "{{cookiecutter.name}}/setup.py",
  "notes (old)/c++/a(1.txt",
])("%s names itself, its folder and its neighbours", (path) => {
  const folder = path.slice(0, path.lastIndexOf("/"));
  for (const glob of [path, literalGlob(path), folder, `${folder}/**`, `${folder}/*.*`]) {
    expect(matcher([glob])(path), glob).toBe(true);
    expect(matcher([glob])("src/other.js"), glob).toBe(false);
    expect(covers([glob], path), glob).toBe(true);
  }
  expect(pathRules({ read: ["**"], write: ["**"], forbid: [folder] }).forbidden(path)).toBe(true);
});

test("a route folder allows no other folder", () => {
  const inScope = matcher(["app/(shop)/[id]/*.{js,ts}"]);
  const paths = ["app/(shop)/[id]/a.ts", "app/shop/[id]/a.ts", "app/(shop)/i/a.ts"];
  expect(paths.filter((path) => inScope(path))).toEqual(["app/(shop)/[id]/a.ts"]);
});

test.each(["src/[ab].js", "src/[a-c].js", "src/(a|b).js", "src/@(a).js", "src/!(c).js", "src/{a,b}.js"])(
  "%s is still a pattern",
  (glob) => expect(matcher([glob])("src/a.js")).toBe(true),
);
