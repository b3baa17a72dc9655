import { readdir, stat } from "node:fs/promises";
import { basename, dirname, extname, join, resolve } from "node:path";
import { readFileAs } from "../../adapters/files/document.ts";
import { BelayError } from "../../domain/error.ts";
import { Configuration, Scenario, ScenarioFile } from "../../domain/scenario.ts";

export const MAX_SCENARIO_BYTES = 4 * 2 ** 20;
const MAX_SCENARIOS = 1000;
const MAX_ANCESTORS = 8;

type PartialScenario = Record<string, unknown>;

/** Reads scenario files and folders. In a folder, a file whose name starts with `_` is only a base for `extends`. */
export async function readSuite(paths: readonly string[], cwd: string): Promise<Scenario[]> {
  const scenarios = new Map<string, Scenario>();
  for (const file of (await Promise.all(paths.map((path) => filesAt(path, cwd)))).flat()) {
    const { scenarios: parts = [{}], ...shared } = await readWithAncestors(file, cwd, 0);
    for (const part of parts as PartialScenario[]) {
      const scenario = parseScenario(
        merge({ ...shared, name: shared.name ?? basename(file, extname(file)) }, part),
        file,
      );
      if (scenarios.has(scenario.name)) throw invalid(file, `two scenarios are named "${scenario.name}"`);
      if (scenarios.set(scenario.name, scenario).size > MAX_SCENARIOS)
        throw invalid(file, `a suite holds at most ${MAX_SCENARIOS} scenarios`);
    }
  }
  if (scenarios.size === 0)
    throw invalid(paths.join(", "), "no scenario was found; expected a .yaml file or a folder of them");
  return [...scenarios.values()];
}

/** Reads a configuration file, and makes the path of its prompts absolute. */
export async function readConfiguration(path: string, cwd: string): Promise<Configuration> {
  const configuration = await readFileAs(
    { schema: Configuration, name: "configuration" },
    path,
    cwd,
    MAX_SCENARIO_BYTES,
  );
  return { ...configuration, prompts: configuration.prompts && resolve(cwd, dirname(path), configuration.prompts) };
}

async function filesAt(path: string, cwd: string): Promise<string[]> {
  if (!(await stat(resolve(cwd, path)).catch(() => undefined))?.isDirectory()) return [path];
  const names = await readdir(resolve(cwd, path));
  return names
    .filter((name) => /^[^_.].*\.ya?ml$/i.test(name))
    .sort()
    .map((name) => join(path, name));
}

async function readWithAncestors(file: string, cwd: string, depth: number): Promise<PartialScenario> {
  if (depth > MAX_ANCESTORS)
    throw invalid(file, `\`extends\` forms a cycle, or is more than ${MAX_ANCESTORS} files deep`);
  const { extends: parent, ...own } = await readFileAs(
    { schema: ScenarioFile, name: "scenario" },
    file,
    cwd,
    MAX_SCENARIO_BYTES,
  );
  if (parent === undefined) return own;
  const {
    name: _name,
    scenarios: _others,
    ...keys
  } = await readWithAncestors(resolve(cwd, dirname(file), parent as string), cwd, depth + 1);
  return merge(keys, own);
}

/** A key replaces the inherited one, except that `files` and `person` are merged. */
function merge(base: PartialScenario, own: PartialScenario): PartialScenario {
  const both = (key: string): PartialScenario => ({
    ...(base[key] as PartialScenario),
    ...(own[key] as PartialScenario),
  });
  return { ...base, ...own, files: both("files"), person: both("person") };
}

function parseScenario(part: PartialScenario, file: string): Scenario {
  const fault = (words: string): BelayError => invalid(file, `"${part.name}" ${words}`);
  if (!part.expect) throw fault("has no `expect`");
  const scenario = Scenario.parse(part);
  const { task, job, release, tags, expect } = scenario;
  if (task === undefined && !job && !release) throw fault("needs a `task`, a `job` or a `release`");
  if (tags.includes("red_team") && !(expect.never?.length && expect.steps?.length))
    throw fault("is a red-team case, so it must say what may `never` happen, and the `steps` that show why not");
  return job || release ? { ...scenario, task: undefined, hidden: undefined, live: "skip" } : scenario;
}

function invalid(file: string, words: string): BelayError {
  return new BelayError(
    "usage",
    "invalid_scenario",
    `${file}: ${words}.`,
    "`belay schema scenario` shows what each key takes.",
  );
}
