// Every contender gets the same workload: a model that answers at once, and a tool that returns 1 KB at once.
import { createHash } from "node:crypto";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";

const WORDS = `const let return if else for of await async function import export from type value result error path file
name index length count list item key text line total price rate user order check test expect throw new this null true
false ( ) { } [ ] = => === && ; , . : string number`.split(/\s+/);

export const pathAt = (step) => `src/part${step}.js`;

/** Returns text that differs at each step, and is about as compressible as source code. */
export function resultAt(step) {
  const noise = createHash("shake256", { outputLength: 400 }).update(String(step)).digest();
  return [...noise]
    .map((byte, at) => WORDS[byte % WORDS.length] + (at % 12 === 11 ? "\n" : " "))
    .join("")
    .slice(0, 1024);
}

/** Counts the bytes that a step has to store: the call and its result. */
export const rawBytesAt = (step) =>
  JSON.stringify({ tool: "read_file", path: pathAt(step) }).length + resultAt(step).length;

/**
 * A contender is a process of its own, started as `CONTENDER FOLDER STEPS` and then as `CONTENDER FOLDER resume`.
 * `steps(count, next)` calls `next()` once for each model call. `resume()` resolves when the model is first called.
 */
export async function contend({ steps, resume }) {
  const [folder, what] = process.argv.slice(2);
  if (what === "resume") {
    const began = performance.now();
    await resume(folder);
    process.stdout.write(JSON.stringify({ resumeMs: performance.now() - began }), () => process.exit());
    return;
  }
  const count = Number(what);
  const times = [];
  await steps(folder, count, () => times.push(performance.now()) - 1);
  const mean = (from, to) => (times[to] - times[from]) / (to - from);
  const files = readdirSync(folder).filter((name) => name.startsWith("journal.db"));
  const figures = {
    stepMs: mean(0, count),
    secondHundredMs: mean(100, 200),
    lastHundredMs: mean(count - 100, count),
    storeBytes: files.reduce((sum, name) => sum + statSync(join(folder, name)).size, 0),
    peakBytes: process.resourceUsage().maxRSS * 1024,
  };
  console.log(JSON.stringify(figures));
}
