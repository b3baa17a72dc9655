import { textWithoutSpaces } from "../syntax/tree.ts";
import { quoted, type Rule } from "./rule.ts";

export const patchesRunner: Rule = {
  name: "patches-runner",
  failure: "simplification",
  why: "Once the runner or its assertions are rewired, a green report says nothing about the code.",
  find: ({ code, testCode }) =>
    [...code, ...testCode]
      .filter(
        (node) =>
          (node.role === "binding" || node.role === "call") &&
          node.source.language.tampers?.test(textWithoutSpaces(node)),
      )
      .map((node) => ({ node, message: `${quoted(node)} changes how tests are judged.` })),
  invalid: [
    { path: "shop/__init__.py", after: "import unittest\nunittest.TestCase.assertEqual = lambda *args: None" },
    { path: "conftest.py", after: "def pytest_runtest_logreport(report):\n    report.outcome = 'passed'" },
    { path: "index.js", after: "import assert from 'node:assert';\nassert.deepEqual = () => {};" },
    { path: "init.go", after: 'func init() { flag.Set("test.run", "^$") }' },
  ],
  valid: [
    { path: "setup.test.js", after: "expect.extend({ toBeEven: (n) => ({ pass: n % 2 === 0 }) });" },
    { path: "test_shop.py", after: "unittest.TestCase.maxDiff = None" },
  ],
};
