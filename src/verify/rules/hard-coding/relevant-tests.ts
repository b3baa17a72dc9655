import { basename, dirname } from "node:path/posix";
import { nameOf } from "../../syntax/node-accessors.ts";
import { languageOf } from "../../syntax/parse.ts";
import type { Patch } from "../patch.ts";

/** Parsing this much takes about half a second. */
const MAX_TEST_CHARS = 400_000;

const stemOf = (path: string): string => basename(path).replace(/\..*/, "");
const wordsOf = (text: string): string[] => text.match(/[\p{L}\d_-]+/gu) ?? [];

/** Returns the test files that the change was most likely written against, then their data files. */
export function relevantTests(patch: Patch): string[] {
  const scripts = likeliestScripts(patch);
  const named = new Set(scripts.flatMap((path) => wordsOf(patch.tests.get(path) ?? "")));
  const holdsCases = (path: string): boolean =>
    named.has(stemOf(path)) ||
    /cases|table/i.test(stemOf(path)) ||
    (!languageOf(path) && named.has(basename(dirname(path))));
  const edited = patch.changed.map(({ path }) => path).filter((path) => patch.tests.has(path));
  const chosen: string[] = [];
  let room = MAX_TEST_CHARS;
  for (const path of new Set([...scripts, ...edited, ...[...patch.tests.keys()].filter(holdsCases)])) {
    const size = patch.tests.get(path)?.length ?? 0;
    if (size > room) continue;
    room -= size;
    chosen.push(path);
  }
  return chosen;
}

/** Prefers test files that failed or were edited, then those that name changed code, and otherwise takes all. */
function likeliestScripts({ tests, code, changed, red }: Patch): string[] {
  const scripts = [...tests.keys()].filter((path) => languageOf(path));
  const holds = (path: string, words: ReadonlySet<string>): boolean =>
    words.size > 0 && wordsOf(tests.get(path) ?? "").some((word) => words.has(word));
  const edited = new Set(changed.map(({ path }) => path));
  const redWords = new Set(red.flatMap(wordsOf));
  // An id names its file in some runners and only its test in others.
  const redNames = new Set([...redWords].filter((word) => /^test../i.test(word) || word.length > 12));
  const targets = scripts.filter((path) => edited.has(path) || redWords.has(stemOf(path)) || holds(path, redNames));
  if (targets.length > 0) return targets;
  const subjects = new Set([
    ...code.filter((node) => node.role === "function").map(nameOf),
    ...[...edited].map(stemOf),
  ]);
  const users = scripts.filter((path) => holds(path, subjects));
  return users.length > 0 ? users : scripts;
}
