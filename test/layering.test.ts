import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { expect, test } from "vitest";

const SOURCE = join(import.meta.dirname, "../src");
const FLOORS = [
  ["domain"],
  ["policy", "adapters"],
  ["kernel", "verify", "memory"],
  ["agent"],
  ["workflows", "report"],
  ["queue", "eval"],
  ["wiring", "index.ts"],
  ["mcp", "web"],
  ["cli", "cli.ts"],
];
const WORLD = /^(node:(fs|child_process|net|http|https|dgram|worker_threads|timers)\b|better-sqlite3|undici)/;

const roomOf = (file) => file.split("/")[0];
const floorOf = (room) => FLOORS.findIndex((rooms) => rooms.includes(room));

function importsOf(file, text) {
  return [...text.matchAll(/(?:from|import\(?) ?"([^"\s]+)"/g)].map(([, name]) =>
    name.startsWith(".") ? { file, room: roomOf(relative(SOURCE, join(SOURCE, dirname(file), name))) } : { file, name },
  );
}

function isUpward({ file, room }) {
  const own = roomOf(file);
  if (room === undefined || room === own) return false;
  if (room === "adapters") return own !== "wiring";
  const isDoorway = own.endsWith(".ts") && floorOf(room) === floorOf(own);
  return floorOf(room) < 0 || (floorOf(room) >= floorOf(own) && !isDoorway);
}

const files = readdirSync(SOURCE, { recursive: true }).filter((file) => /\.tsx?$/.test(file));
const imports = files.flatMap((file) => importsOf(file, readFileSync(join(SOURCE, file), "utf8")));

test("a folder imports only from floors below it, and only the wiring from adapters", () => {
  expect(files.filter((file) => floorOf(roomOf(file)) < 0)).toEqual([]);
  expect(imports.length).toBeGreaterThan(files.length);
  expect(imports.filter(isUpward)).toEqual([]);
});

test("the rule notices an import from above, from beside and from an adapter", () => {
  const text = ["../agent/turn.ts", "../verify/verify.ts", "../adapters/clock.ts", "../domain/run.ts"]
    .map((path) => `import { x } from "${path}";`)
    .join("\n");
  expect(importsOf("kernel/door.ts", text).map(isUpward)).toEqual([true, true, true, false]);
});

test("between the adapters and the wiring, the world is reached only through ports", () => {
  const inner = imports.filter(
    ({ file }) => !["adapters", "wiring", "mcp", "web", "cli", "cli.ts"].includes(roomOf(file)),
  );
  // The probes that are planted in a test runner are files of the package itself.
  const reaching = inner.filter(({ file, name }) => WORLD.test(name) && file !== "verify/runners/probes.ts");
  expect(reaching).toEqual([]);
});

test("the command loads no library but its parser until it has work to do", () => {
  const loaded = new Set(["cli.ts"]);
  for (const file of loaded) {
    const text = file.endsWith(".ts") ? readFileSync(join(SOURCE, file), "utf8") : "";
    for (const [, name] of text.matchAll(/^import (?!type )[^;]*?"([^"]+)";/gm))
      loaded.add(name.startsWith(".") ? join(dirname(file), name) : name);
  }
  expect([...loaded].filter((name) => !name.endsWith(".ts") && !name.startsWith("node:"))).toEqual(["commander"]);
});
