import { expect, test } from "vitest";
import { catalogueOf, isAllowedAt } from "../../src/agent/roles.ts";
import { AGENT_TOOLS } from "../../src/agent/tools/catalogue.ts";

const names = AGENT_TOOLS.map(({ name }) => name);

test("tool names are unique", () => {
  expect([...new Set([...names, "finish"])]).toEqual([...names, "finish"]);
});

test.each(AGENT_TOOLS.filter(({ access }) => access !== "none"))("$name is given out by its access", (tool) => {
  const { roles } = catalogueOf({ roles: [] });
  const has = (role) => roles.get(role).allowed_tools.includes(tool.name);
  expect([has("implementer"), has("reviewer")]).toEqual([true, tool.access === "read"]);
  const levels = [1, 2, 3, 4, 5].filter((level) => isAllowedAt(level, tool.name));
  expect(levels).toEqual({ read: [2, 3, 4, 5], write: [3, 4, 5], run: [3, 5] }[tool.access]);
});
