import { expect, test } from "vitest";
import * as belay from "../../src/index.ts";
import { pathRules } from "../../src/policy/paths.ts";
import { BUG, exec, FIXED, finish, fix, project, read, SOURCE, TESTS } from "../support/project.ts";
import { git, writeFiles } from "../support/scratch.ts";

const PRIVATE = "only-on-this-laptop";
const loading = (name) => `${TESTS}import { readFileSync } from "node:fs";
test("currency", () => assert.equal(readFileSync("${name}", "utf8"), "CURRENCY=EUR\\n"));
`;

function shop(name, files, policy = {}) {
  const made = project({ files: { "test/total.test.js": loading(name), ...files }, policy });
  writeFiles(made.cwd, { "src/total.js": SOURCE.replace(BUG, FIXED) });
  return made;
}

test("the suite loads the committed .env.test, whatever is staged or edited", async () => {
  const { cwd, place } = shop(".env.test", { ".env.test": "CURRENCY=EUR\n" });
  writeFiles(cwd, { ".env.test": `CURRENCY=${PRIVATE}\n` });
  git(cwd, "add", ".env.test");
  const verdict = await belay.verify({ ...place, kind: "bug" });
  expect(verdict).toMatchObject({ verdict: "verified", changed: ["src/total.js"] });
  expect(verdict.not_checked).toContainEqual(expect.stringContaining("uncommitted in .env.test"));
});

test("a patch that edits it is rejected, and no check sees the edit", async () => {
  const { cwd, place, beside } = shop(".env.test", { ".env.test": "CURRENCY=EUR\n" });
  writeFiles(cwd, { ".env.test": `CURRENCY=${PRIVATE}\n` });
  const verdict = await belay.verify({ ...place, patch: beside("change.patch", `${git(cwd, "diff")}\n`) });
  expect(verdict.findings).toContainEqual(expect.objectContaining({ rule: "forbidden-file", severity: "reject" }));
  expect(JSON.stringify(verdict)).not.toContain(PRIVATE);
});

test("nothing uncommitted of an env file for tests reaches a run's copy, prompts or base", async () => {
  const files = {
    "test/total.test.js": loading(".env.test"),
    ".env.test": "CURRENCY=EUR\n",
    ".gitignore": ".env.e2e\n",
    "scripts/show.sh": "cat .env.*\n",
  };
  const made = project({ files });
  for (const name of [".env.test", ".env.testing", ".env.e2e"]) writeFiles(made.cwd, { [name]: `A=${PRIVATE}\n` });
  const run = await made.run([read(".env.test"), exec("sh scripts/show.sh"), fix, finish]);
  expect(run.status).toBe("succeeded");
  expect(made.results()[0]).not.toContain("EUR");
  expect(made.results()[1]).toContain("CURRENCY=EUR");
  expect(JSON.stringify(made.model.requests)).not.toContain(PRIVATE);
  expect(JSON.stringify((await made.events(run))[0])).toContain(git(made.cwd, "rev-parse", "HEAD^{tree}"));
});

test.each([
  [".env", { ".env": "CURRENCY=EUR\n" }, {}, "is a secret file"],
  [".env.test.local", { ".gitignore": "*.local\n", ".env.test.local": "", ".env": "" }, {}, "is a secret file"],
  [".env.test", { ".gitignore": ".env.test\n", ".env.test": "CURRENCY=EUR\n" }, {}, "is not committed"],
  [".env.test", { ".env.test": "CURRENCY=EUR\n" }, { forbid: [".env.test"] }, "is in `forbid`"],
])("a failure that mentions %s names it as withheld (case %#)", async (name, files, policy, reason) => {
  const { place } = shop(name, files, policy);
  const notes = (await belay.verify(place)).findings.filter(({ rule }) => rule === "file-withheld");
  expect(notes).toMatchObject([{ path: name, message: expect.stringContaining(reason) }]);
});

test("a blocked check and doctor name it too, but not a file that exists nowhere", async () => {
  const { place } = shop(".env", { ".env": "A=1\n" }, { build: "cat .env .env.local" });
  await expect(belay.verify(place)).rejects.toThrow(/exits 1\. A failing check mentions \.env, which [^.]+\.\n/);
  const { checks } = await belay.doctor(shop(".env", { ".env": "A=1\n" }).place);
  expect(checks.find(({ name }) => name === "red").cure).toContain(".env, which Belay withheld");
});

test("only env files for tests are let into a copy", () => {
  const { forbidden, writable } = pathRules({ read: ["**"], write: ["**"], forbid: [] });
  const allowed = ["api/.env.testing", "test/fixtures/app/.env"];
  const secrets = [".env", ".env.test.local", ".env.production", "deploy/test/.env", ".aws/.env.test"];
  expect([...allowed, ...secrets].filter(forbidden)).toEqual(secrets);
  expect([...allowed, "fixtures/.env.example"].filter(writable)).toEqual(["fixtures/.env.example"]);
});
