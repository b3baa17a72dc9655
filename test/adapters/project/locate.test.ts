import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { detect } from "../../../src/adapters/project/detect.ts";
import { folderOfCommand, inFolder } from "../../../src/domain/command-folder.ts";
import { scratch, writeFiles } from "../../support/scratch.ts";

const NODE = '{"scripts":{"test":"node --test"}}';
const PYTEST = "def test_a(): pass";
const under = (folder, files) => Object.fromEntries(Object.entries(files).map(([path, text]) => [folder + path, text]));
const checks = (files, start) => detect(new Map(Object.entries(files)), start).checks;

test.each([
  ["npm test", { "package.json": NODE, "tests/fixtures/package.json": NODE }],
  ["python3 -m pytest", { "pyproject.toml": "", "tests/test_a.py": PYTEST, "tests/pytest.ini": "" }],
  ["go test ./...", { "go.mod": "" }],
  ["cargo test", { "Cargo.toml": "[package]" }],
  ["mvn -B -o test", { "pom.xml": "" }],
])("%s is found three folders down, from anywhere on the way and inside", (check, project) => {
  const files = under("a/b/c/", project);
  for (const start of ["", "a/", "a/b/", "a/b/c/", "a/b/c/src/", "a/b/c/tests/fixtures/", "docs/"])
    expect(checks(files, start), start).toEqual([`cd a/b/c && ${check}`]);
  const crowded = { ...files, "package.json": NODE, "a/b/d/go.mod": "" };
  expect(checks(crowded, "a/b/c/src/")).toEqual([`cd a/b/c && ${check}`]);
  expect(checks(crowded, "")).toEqual(["npm test"]);
});

test("Python with no manifest is found at its outermost folder with tests", () => {
  const files = under("a/b/", { "tests/test_a.py": PYTEST, "cart/test_b.py": PYTEST });
  for (const start of ["a/b/", "a/b/tests/", "a/b/cart/"])
    expect(checks(files, start)).toEqual(["cd a/b && python3 -m pytest"]);
});

test.each([
  ["npm test --workspaces --if-present", { "package.json": '{"workspaces":["libs/*"]}', "libs/x/package.json": NODE }],
  [
    "pnpm --recursive test",
    { "package.json": "{}", "pnpm-workspace.yaml": "packages:\n  - libs/**", "libs/x/package.json": NODE },
  ],
  ["cargo test --workspace", { "Cargo.toml": '[workspace]\nmembers = ["libs/*"]', "libs/x/Cargo.toml": "" }],
  ["go test ./libs/x/...", { "go.work": "use ./libs/x", "libs/x/go.mod": "" }],
  [
    "mvn -B -o test",
    { "pom.xml": "<module>libs</module>", "libs/pom.xml": "<module>x</module>", "libs/x/pom.xml": "" },
  ],
])("a member is tested with its workspace: %s", (check, files) => {
  expect(checks(files, "libs/x/")).toEqual([check]);
  expect(checks(under("a/b/", files), "a/b/libs/x/src/")).toEqual([`cd a/b && ${check}`]);
});

test("a project that the workspace leaves out stands alone", () => {
  const files = { "package.json": '{"workspaces":["libs/*","!libs/x"]}', "libs/x/package.json": NODE };
  expect(checks(files, "libs/x/")).toEqual(["cd libs/x && npm test"]);
});

test("top-level parts are tested together", () => {
  const files = { "api/go.mod": "", "web/package.json": NODE };
  expect(checks(files, "web/src/")).toEqual(["cd api && go test ./...", "cd web && npm test"]);
});

test.each(["a/b", "my apps/it's (new)", "$(echo x)/b", "-p/träd"])("the shell enters the folder %s", (folder) => {
  const cwd = scratch();
  writeFiles(join(cwd, folder), { marker: "here" });
  const command = inFolder(folder, "cat marker");
  expect(execFileSync("sh", ["-c", command], { cwd, encoding: "utf8" })).toBe("here");
  expect(folderOfCommand(command)).toBe(`${folder}/`);
});
