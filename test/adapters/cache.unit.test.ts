import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { fileCache } from "../../src/adapters/cache.ts";
import { scratch } from "../support/scratch.ts";

test("an entry outlives its writer, and a spoilt one is a miss", async () => {
  const folder = join(scratch(), "cache");
  await fileCache(folder).put("../any key", { runs: [1] });
  expect(await fileCache(folder).get("../any key")).toEqual({ runs: [1] });
  for (const name of readdirSync(folder)) writeFileSync(join(folder, name), "{");
  expect(await fileCache(folder).get("../any key")).toBeUndefined();
});
