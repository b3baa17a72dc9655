// Times a role's search over 100,000 chunks, and what recall adds to a run on a small repository.
// The documents are generated from a seed, with word frequencies that follow Zipf's law. Usage: node bench/search.mjs
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { openSearch } from "../dist/adapters/search/sqlite.js";
import { openStore } from "../dist/adapters/store/sqlite.js";
import { openKnowledge } from "../dist/memory/api/open-knowledge.js";
import { openProject } from "../dist/project/project.js";

const [FILES, SECTIONS, WORDS, VOCABULARY, QUERIES] = [2000, 50, 60, 50_000, 100];
const root = mkdtempSync(join(tmpdir(), "belay-bench-"));

let seed = 1;
function random() {
  seed = (seed * 48_271) % 2_147_483_647;
  return seed / 2_147_483_647;
}
const times = (count, make) => Array.from({ length: count }, make);
const wordAt = (rank) => `w${rank.toString(36)}x`;
const word = () => wordAt(Math.floor(VOCABULARY ** random()));

async function open(name, files) {
  const cwd = join(root, name);
  mkdirSync(join(cwd, "docs"), { recursive: true });
  const sections = files.map((count, number) => {
    const own = times(count, () => times(WORDS, word));
    writeFileSync(join(cwd, `docs/${number}.md`), own.map((words) => `# Section\n${words.join(" ")}\n`).join("\n"));
    return own[0];
  });
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=b", "-c", "user.email=b@example.invalid", ...args], { cwd });
  git("init", "-q", "-b", "main");
  git("add", "-A");
  git("commit", "-qm", "Add the documents");
  const project = await openProject({ cwd, env: { BELAY_HOME: `${cwd}-state` } });
  const at = { ...(await project.repository.resolve("HEAD")), readable: () => true };
  await project.repository.list(at.tree);
  return { project, at, sections, store: openStore(project.stateFolder) };
}

/** `cpu` counts only this process, not git. If `wall` is far above it, the machine was busy. */
async function timed(work) {
  const [start, before] = [performance.now(), process.cpuUsage()];
  const result = await work();
  const { user, system } = process.cpuUsage(before);
  return { result, wall: performance.now() - start, cpu: (user + system) / 1000 };
}

function report(what, samples, more = "") {
  const figures = ["wall", "cpu"].map((clock) => {
    const sorted = samples.map((sample) => sample[clock]).sort((a, b) => a - b);
    const at = (share) => sorted[Math.floor(sorted.length * share)].toFixed(1).padStart(6);
    return `${clock} ${at(0.5)} (p95 ${at(0.95)})`;
  });
  console.log(`${what.padEnd(42)} median ms: ${figures.join(", ")}${more}`);
}

try {
  const [cold, warm] = [[], []];
  for (let round = 0; round < 20; round++) {
    const { project, store, at } = await open(`small-${round}`, Array(10).fill(5));
    for (const samples of [cold, warm]) {
      samples.push(await timed(() => openKnowledge(project, store).recall(times(40, word).join(" "), at, 8000)));
    }
    store.close();
  }
  report("Recall on 10 documents, with no index yet", cold);
  report("Recall on 10 documents, in a later run", warm);

  const { project, store, at, sections } = await open("large", Array(FILES).fill(SECTIONS));
  const knowledge = openKnowledge(project, store);
  const size = () =>
    openSearch(project.stateFolder, project.repository.id).withIndex((index) => index.frequencies("docs", []));
  const filling = [];
  while ((await size()).chunks < FILES * SECTIONS) filling.push(await timed(() => knowledge.search("fill", at, 8000)));
  const folder = join(project.stateFolder, "search");
  const megabytes = (statSync(join(folder, readdirSync(folder)[0])).size / 2 ** 20).toFixed(0);
  report(
    "A call that fills the index",
    filling,
    `; ${filling.length} calls, ${(await size()).chunks} chunks, ${megabytes} MiB`,
  );

  const kinds = {
    "3 words of one chunk": (words) => words.slice(0, 3),
    "8 words of one chunk": (words) => words.slice(0, 8),
    "3 of the 20 commonest words": () => times(3, () => wordAt(1 + Math.floor(random() * 20))),
    "a task of 200 words": (words) => [...words, ...times(200 - WORDS, word)],
  };
  for (const [kind, make] of Object.entries(kinds)) {
    const samples = [];
    let found = 0;
    for (const [number, words] of sections.slice(0, QUERIES).entries()) {
      const query = make(words).join(" ");
      samples.push(await timed(() => knowledge.search(query, at, 8000)));
      const hits = samples.at(-1).result;
      if (hits.some(({ source }) => source.startsWith(`docs/${number}.md@`) && source.endsWith(":1-2"))) found++;
    }
    report(`Search for ${kind}`, samples, make.length > 0 ? `; that chunk found ${found} of ${QUERIES} times` : "");
  }
  store.close();
} finally {
  rmSync(root, { recursive: true, force: true });
}
