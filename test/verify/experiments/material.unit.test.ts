import { expect, test } from "vitest";
import { withExamplesOf } from "../../../src/verify/experiments/doctests.ts";
import { launchedBy, runnerSplice } from "../../../src/verify/experiments/runner-config.ts";

test("a manifest keeps its dependencies and takes the other side's test script", () => {
  const manifest = (test, dependencies) => JSON.stringify({ scripts: { test, build: "tsc" }, dependencies });
  const spliced = runnerSplice("package.json")(manifest("true", { money: "2" }), manifest("vitest", {}));
  expect(JSON.parse(spliced)).toEqual(JSON.parse(manifest("vitest", { money: "2" })));
});

test("pyproject.toml loses a runner's section that the other side lacks, and is otherwise untouched", () => {
  const splice = runnerSplice("pyproject.toml");
  const project = (version) => `[project]\nversion = "${version}"\n`;
  expect(splice(`${project(2)}[tool.pytest.ini_options]\naddopts = "-k fast"\n`, project(1))).toBe(project(2));
  expect(splice(project(2), project(1))).toBe(project(2));
});

test("a script that launches the tests is test material, and a program that a check tries out is not", () => {
  const isLauncher = launchedBy(["make check", "sh ./scripts/run-tests.sh", "python3 tool.py --help"]);
  expect(["Makefile", "scripts/run-tests.sh", "tool.py"].map(isLauncher)).toEqual([true, true, false]);
});

test("a Rust example changes places with that of the same item", () => {
  const item = (name, value, body) =>
    `/// \`\`\`\n/// assert_eq!(${name}(), ${value});\n/// \`\`\`\npub fn ${name}() -> u8 { ${body} }\n`;
  const code = item("added", 5, 5) + item("kept", 2, 2);
  expect(withExamplesOf("lib.rs", code, item("kept", 1, 0))).toBe(item("added", 5, 5) + item("kept", 1, 2));
});
