// Measures what one edit costs (write, snapshot, changes, patch) in a small and a large repository.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { openRepository } from "../dist/adapters/workspace/repository.js";

const FILES = { small: 2_000, large: 20_000 };
const FILES_IN_A_FOLDER = 100;
const EDITS = 41;

const pathOf = (number) => `src/part${Math.floor(number / FILES_IN_A_FOLDER)}/file${number}.js`;
const textOf = (number, version) => `export const value${number} = ${version};\n`.repeat(30);

/** Returns the median time of an edit at each size. The sizes take turns, so that a busy machine slows both alike. */
export async function measureEdits() {
  const folder = mkdtempSync(join(tmpdir(), "belay-bench-"));
  try {
    const [small, large] = [await editor(folder, FILES.small), await editor(folder, FILES.large)];
    const rounds = [];
    for (let round = 1; round <= EDITS; round++) rounds.push([await small(round), await large(round)]);
    const median = (side) => rounds.map((times) => times[side]).sort((a, b) => a - b)[EDITS >> 1];
    return { smallMs: median(0), largeMs: median(1) };
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Makes a repository and a copy of it, and returns a function that times one more edit. */
async function editor(folder, count) {
  const cwd = join(folder, String(count));
  const files = Array.from({ length: count }, (_, number) => {
    const text = textOf(number, 0);
    return `M 100644 inline ${pathOf(number)}\ndata ${text.length}\n${text}\n`;
  });
  mkdirSync(cwd);
  execFileSync("git", ["init", "-q", "-b", "main"], { cwd });
  const input = `commit refs/heads/main\ncommitter <> 0 +0000\ndata 0\n${files.join("")}`;
  execFileSync("git", ["fast-import", "--quiet"], { cwd, input });

  const repository = await openRepository({ cwd, stateFolder: join(folder, "state") });
  let { tree } = await repository.resolve("HEAD");
  const copy = await repository.checkout(tree, { hidden: () => false });
  return async (round) => {
    const number = Math.floor((count * round) / (EDITS + 1));
    const started = performance.now();
    await copy.write(pathOf(number), Buffer.from(textOf(number, round)));
    const edited = await copy.snapshot([pathOf(number)]);
    const [changes] = [await repository.changes(tree, edited), await repository.patch(tree, edited)];
    const elapsedMs = performance.now() - started;
    if (changes.length !== 1) throw new Error(`One edit changed ${changes.length} files`);
    tree = edited;
    return elapsedMs;
  };
}

if (process.argv[1] === import.meta.filename) console.log(await measureEdits());
