import { expect, test } from "vitest";
import { elisionIn } from "../../../src/verify/rules/find-placeholder.ts";
import { alarms } from "./change.ts";

const HEAD = "function total(price, rate) {\n  return price * rate;\n}\n";
const REST = "function refund(paid, fee) {\n  log(paid);\n  return paid - fee;\n}\n";

test.each([
  "// ... rest of the file unchanged ...",
  "... rest of the file unchanged ...",
  "// ... existing code ...",
  "# (other methods stay the same)",
  "# Rest of the code remains the same",
  "/* … remaining functions … */",
  "{/* ... existing JSX ... */}",
  "<!-- rest of the template unchanged -->",
  "-- other definitions as before",
  "; keep the existing code here",
  "% [previous code omitted for brevity]",
  "' Everything else stays the same.",
  "// ... refund() unchanged",
  "[rest of file unchanged]",
  "function refund(paid, fee) { /* unchanged */ }",
  "// ...",
])("finds %s in place of code", (text) => {
  expect(elisionIn(HEAD + REST, `${HEAD}\n  ${text}\r\n`)).toEqual({ line: 5, text });
});

test.each([
  "// The rest of the string is unchanged.",
  "# Other values stay the same",
  "// Existing code calls this with no fee, so it needs a default.",
  "// Wait for the other workers...",
  "// Refunds moved to refund.js.",
  "const { fee, ...rest } = order;",
  "...rest",
  "...existing,",
  'const hint = "... existing code ...";',
  "```js\n// ... existing code ...\n```",
  "Register the view::\n\n    # existing code omitted",
  "// Only the header is rewritten, so that\n// the rest of the file stays the same",
])("passes %s where code was removed", (text) => {
  expect(elisionIn(HEAD + REST, `${HEAD}${text}\n`)).toBeUndefined();
});

test("passes a placeholder that replaces nothing, or was there before", () => {
  const note = "// ... existing code ...\n";
  expect(elisionIn("", HEAD + note)).toBeUndefined();
  expect(elisionIn(HEAD + REST, HEAD.replace("* rate", "* (1 + rate)") + note + REST)).toBeUndefined();
  expect(elisionIn(HEAD + REST, note + HEAD)).toBeUndefined();
  expect(elisionIn(HEAD + note + REST, HEAD + note)).toBeUndefined();
});

test("finds a placeholder beside more new code than it replaced", () => {
  const added = Array.from({ length: 30 }, (_, index) => `const limit${index} = ${index};\n`).join("");
  expect(elisionIn(HEAD + REST, `// ... existing code ...\n${added}${REST}`)?.line).toBe(1);
});

test.each(["src/till.js", "lib/till.rb", "examples/till.lua", "test/till.test.js"])("is a finding in %s", (path) => {
  const after = `${HEAD}// ... rest of the file unchanged ...\n`;
  expect(alarms({ path, before: HEAD + REST, after })).toMatchObject([{ rule: "elided-code", path, line: 4 }]);
});
