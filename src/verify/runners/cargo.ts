import { posix } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { z } from "zod";
import { jsonLines } from "./json-lines.ts";
import { type LibtestCase, readLibtest } from "./libtest.ts";
import type { TestOutcome, Unloadable } from "./outcome.ts";
import { shippedProbes } from "./probes.ts";
import { idOf, messageOf, numbered, prefixOf, type RunnerResults, SEPARATOR } from "./results.ts";
import { inRepository, type Roots } from "./roots.ts";
import type { TestRunner } from "./test-runner.ts";

/** See "JSON messages" in the Cargo book. */
const Message = z.object({
  target: z.object({ src_path: z.string() }),
  executable: z.string().nullish(),
  message: z.object({ level: z.string(), rendered: z.string().nullish() }).optional(),
});

const DOC = "doc";
const BEFORE_HEADER = /^(?= {5}Running \S.* \(.+\)$| {3}Doc-tests \S+$)/m;
const RUNNING = /^ +Running (?:unittests )?(.+) \((.+)\)\n/;
const DOC_TEST = /^(.+?) - (?:(.+) )?\(line (\d+)\)/;

export const cargo: TestRunner = {
  name: "cargo",
  programs: ["cargo"],
  probes: shippedProbes("shell/cargo.sh", "shell/cargo.awk"),
  filter: cargoFilter,
  read: ({ reports, roots }) =>
    [...reports].map(([name, text]) => (/^cargo\.\w+$/.test(name) ? readCargo : readCargoPart)(text, roots)),
};

/** Returns the filters that select these tests, or "" if none is a Rust test. */
function cargoFilter(only: readonly TestOutcome[]): string {
  const filters = only.flatMap(({ id }) => {
    const [target = "", ...path] = id.split(SEPARATOR);
    if (target === DOC) return path[0] ?? [];
    return target.endsWith(".rs") ? path.join(SEPARATOR) : [];
  });
  return [...new Set(filters)].join(" ");
}

/** Reads the output of `cargo test --message-format=json`, with its standard error mixed in. */
function readCargo(output: string, roots: Roots): RunnerResults {
  const text = stripVTControlCharacters(output);
  const messages = jsonLines(text, Message).map((each) => ({
    ...each,
    source: inRepository(each.target.src_path, roots) ?? each.target.src_path,
  }));
  // A header gives a target's path from its own package, which in a workspace is not enough.
  const built = messages.filter(({ executable }) => executable);
  const sources = new Map(built.map(({ executable, source }) => [posix.basename(executable ?? ""), source]));
  const [building = "", ...sections] = `\n${text}`.split(BEFORE_HEADER);

  const tests: TestOutcome[][] = [];
  const unloadable: Unloadable[] = [];
  for (const section of sections) {
    const [, path, executable = ""] = RUNNING.exec(section) ?? [];
    const target = sources.get(posix.basename(executable)) ?? path;
    const { cases, fault } = readLibtest(section);
    tests.push(target === undefined ? docTests(cases) : cases.map((each) => compiledTest(target, each)));
    if (fault) unloadable.push({ prefix: prefixOf(target ?? DOC), file: target, message: messageOf(fault) });
  }

  if (sections.length === 0) {
    const errors = messages.filter(({ message }) => message?.level === "error");
    const textOf = (some: typeof errors): string => some.map(({ message }) => message?.rendered).join("");
    for (const file of new Set(errors.map(({ source }) => source))) {
      const message = messageOf(textOf(errors.filter(({ source }) => source === file)));
      unloadable.push({ prefix: prefixOf(file), file, message });
    }
    const plain = building.replace(/^(\{"reason":| +Compiling ).*\n/gm, "");
    if (/^error\b/m.test(plain)) unloadable.push({ prefix: "", message: messageOf(textOf(errors) + plain) });
  }
  return { runner: "cargo", tests: numbered(tests.flat()), unloadable };
}

/** `file` is left unset, since a module of the target may be in any file. */
function compiledTest(target: string, { name: path, ...result }: LibtestCase): TestOutcome {
  // rstest makes a module of the function, with a test for each case.
  const family = path.replace(/::case_\d+.*$/, "");
  const name = family.slice(family.lastIndexOf(":") + 1);
  return { id: idOf(target, path), name, ...result, ...(family !== path && { family: idOf(target, family) }) };
}

/** Rustdoc names an example by its line, which moves. Those of one item are numbered in the order of their lines. */
function docTests(cases: readonly LibtestCase[]): TestOutcome[] {
  return cases
    .map(({ name, ...result }) => {
      const [, path = name, item = "(module)", line = "0"] = DOC_TEST.exec(name) ?? [];
      return { line: Number(line), test: { id: idOf(DOC, path, item), name: item, ...result } };
    })
    .sort((a, b) => a.line - b.line)
    .map(({ test }) => test);
}

/** Reads the run of one target after a failed build. It drops the general build error, which is already known. */
function readCargoPart(output: string, roots: Roots): RunnerResults {
  const result = readCargo(output, roots);
  return { ...result, unloadable: result.unloadable.filter(({ prefix }) => prefix !== "") };
}
