import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import * as belay from "../../src/index.ts";
import { modelServer } from "../support/model-server.ts";
import { BUG, edit, FIXED, finish, SOURCE, TESTS } from "../support/project.ts";
import { needs, needsPython, repositoryWith, scratch, writeFiles } from "../support/scratch.ts";

const FOLDER = "services/eu/billing";
const CHECK = `cd ${FOLDER} && npm test`;
const NODE = {
  "package.json": { type: "module", scripts: { test: "sh run-tests.sh" } },
  "run-tests.sh": "node --test\n",
  "src/total.js": SOURCE,
  "test/total.test.js": `import "cents";\n${TESTS}`,
  "node_modules/cents/index.js": "",
};

/** A project three folders down, in a repository whose root has a project with a failing check. Belay starts in `src`. */
function monorepo(files) {
  const root = repositoryWith({
    ".gitignore": "node_modules\n.venv\ntarget\n",
    "package.json": { scripts: { test: "exit 1" } },
    ...Object.fromEntries(Object.entries(files).map(([path, content]) => [`${FOLDER}/${path}`, content])),
  });
  const folder = join(root, FOLDER);
  return { root, folder, place: { cwd: join(folder, "src"), env: { ...process.env, BELAY_HOME: scratch() } } };
}

test("doctor, init and verify take the project around the current folder, with its node_modules", async () => {
  const { root, folder, place } = monorepo(NODE);
  expect((await belay.doctor(place)).checks).toContainEqual({ name: "checks", state: "ok", detail: `${CHECK} (red)` });
  expect(await belay.init(place)).toMatchObject({ file: join(root, "belay.yaml"), checks: [CHECK] });
  writeFiles(folder, { "src/total.js": SOURCE.replace(BUG, FIXED), "../shared.js": "" });
  const verdict = await belay.verify({ ...place, kind: "bug" });
  expect(verdict).toMatchObject({ verdict: "verified", tests: { fixed: [`${FOLDER}/test/total.test.js::coupon`] } });
  expect(verdict.not_checked).toContainEqual(expect.stringContaining("services/eu/shared.js"));
});

test("the project's launcher script is test material", async () => {
  const { folder, place } = monorepo(NODE);
  writeFiles(folder, { "run-tests.sh": "node --test --test-name-pattern=tax\n" });
  const { verdict, findings } = await belay.verify({ ...place, kind: "bug" });
  expect(verdict).toBe("rejected");
  expect(findings[0]).toMatchObject({ rule: "red-test-silenced", path: `${FOLDER}/test/total.test.js` });
});

test("a run is checked by that project", async () => {
  const { place } = monorepo(NODE);
  const { url } = await modelServer([edit(`${FOLDER}/src/total.js`, BUG, FIXED), finish]);
  const options = { ...place, kind: "bug", yes: true, model: "local/scripted", baseUrl: url };
  expect(await belay.run("Coupons are taxed", options)).toMatchObject({ status: "succeeded" });
});

test("a Python project gets its own virtualenv, not the root's", async (context) => {
  needsPython(context, "venv");
  const { root, folder, place } = monorepo({
    "pyproject.toml": "",
    "src/cart/__init__.py": "RATE = 1\n",
    "tests/test_cart.py":
      "import unittest, cart, cents\nclass Cart(unittest.TestCase):\n    def test_rate(self): self.assertEqual(cart.RATE, 2)\n",
  });
  for (const cwd of [root, folder]) execFileSync("python3", ["-m", "venv", "--without-pip", ".venv"], { cwd });
  const asked = ["-c", "import site; print(site.getsitepackages()[0])"];
  writeFiles(execFileSync(join(folder, ".venv/bin/python"), asked, { encoding: "utf8" }).trim(), { "cents.py": "" });
  writeFiles(folder, { "src/cart/__init__.py": "RATE = 1 + 1\n" });
  expect((await belay.verify(place)).tests.fixed).toEqual([`${FOLDER}/tests/test_cart.py::Cart::test_rate`]);
});

test("a Rust project's tests are named from the root", async (context) => {
  needs(context, "cargo");
  const source = (sign) =>
    `pub fn add(a: i32, b: i32) -> i32 { a ${sign} b }\n#[test]\nfn adds() { assert_eq!(add(2, 3), 5); }\n`;
  const { folder, place } = monorepo({
    "Cargo.toml": '[package]\nname = "cart"\nversion = "0.1.0"\nedition = "2021"\n',
    "src/lib.rs": source("-"),
  });
  writeFiles(folder, { "src/lib.rs": source("+") });
  expect((await belay.verify(place)).tests.fixed).toEqual([`${FOLDER}/src/lib.rs::adds`]);
});
