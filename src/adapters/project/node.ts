import { posix } from "node:path";
import { enabledKeys, type Folder, type Recipe, tryParse } from "./recipe.ts";

interface Package {
  name: string;
  main: string;
  exports: unknown;
  packageManager: string;
  workspaces: unknown;
  scripts: Record<string, string>;
  dependencies: Record<string, string>;
  devDependencies: Record<string, string>;
}

export const NODE_TEST = /(^|\/)((tests?|__tests__)\/.*|test|[^/]*[._-](test|spec))\.[cm]?[jt]sx?$/;
const OUTPUT_FOLDERS = ["dist", "build", "lib", "out"];
const TEST_SCRIPTS = ["test", "test:unit", "test:ci", "tests"];
const STATIC_SCRIPTS = ["lint", "typecheck", "type-check", "check-types", "test:types"];

const MANAGERS = {
  npm: { exec: "npx", everywhere: "npm test --workspaces --if-present" },
  pnpm: { exec: "pnpm exec", everywhere: "pnpm --recursive test" },
  yarn: { exec: "yarn", everywhere: "yarn workspaces run test" },
  berry: { exec: "yarn", everywhere: "yarn workspaces foreach --all run test" },
};
type Manager = keyof typeof MANAGERS;

export function node(folder: Folder): Recipe | undefined {
  if (!folder.has("package.json")) return undefined;
  const manifest = tryParse<Package>(JSON.parse, folder.text("package.json"));
  const scripts = manifest.scripts ?? {};
  const packages = { ...manifest.dependencies, ...manifest.devDependencies };
  const manager = managerOf(folder, String(manifest.packageManager));
  const tool = manager === "berry" ? "yarn" : manager;
  const { exec, everywhere } = MANAGERS[manager];
  const isWorkspace = Boolean(manifest.workspaces) || /^packages:/m.test(folder.text("pnpm-workspace.yaml"));
  const run = (script: string): string => `${tool} ${script === "test" ? "" : "run "}${script}`;

  const script = TEST_SCRIPTS.find(
    (name) => scripts[name] && !/no test specified|--watch(All)?( |$)/.test(scripts[name]),
  );
  const runners = enabledKeys({
    [`${exec} vitest run`]: packages.vitest,
    [`${exec} jest`]: packages.jest,
    [`${exec} mocha`]: packages.mocha,
    "node --test": folder.paths.some((path) => NODE_TEST.test(path) && folder.text(path).includes("node:test")),
  });
  const check = script ? run(script) : isWorkspace ? everywhere : runners[0];
  if (!check) return undefined;

  const testScript = `${scripts[`pre${script}`] ?? ""} ${scripts[script ?? ""] ?? ""}`;
  const buildsItself = /(?:run|pnpm|yarn) build\b|\btsc\b(?!.*--noEmit)/.test(testScript);
  const needsBuild = !buildsItself && (isWorkspace || testsLoadOutput(folder, manifest, testScript));
  const buildAll = isWorkspace && manager === "pnpm" ? "pnpm --recursive --if-present run build" : undefined;
  return {
    tool,
    setup: isWorkspace || Object.keys(packages).length > 0 ? install(folder, manager) : undefined,
    build: needsBuild ? (scripts.build ? run("build") : buildAll) : undefined,
    check,
    commands: [
      ...(runners.length > 0 ? runners : [check]),
      ...STATIC_SCRIPTS.filter((name) => scripts[name]).map(run),
      ...enabledKeys({ [`${exec} tsc --noEmit`]: packages.typescript && folder.has("tsconfig.json") }),
    ],
  };
}

function managerOf(folder: Folder, declared: string): Manager {
  if (declared.startsWith("npm@")) return "npm";
  if (declared.startsWith("pnpm@") || folder.has("pnpm-lock.yaml") || folder.has("pnpm-workspace.yaml")) return "pnpm";
  if (/^yarn@[2-9]/.test(declared) || folder.has(".yarnrc.yml")) return "berry";
  return declared.startsWith("yarn@") || folder.has("yarn.lock") ? "yarn" : "npm";
}

function install(folder: Folder, manager: Manager): string {
  const ifLocked = (lock: string, flag: string): string => (folder.has(lock) ? ` ${flag}` : "");
  switch (manager) {
    case "npm":
      return folder.has("package-lock.json") || folder.has("npm-shrinkwrap.json")
        ? "npm ci"
        : "npm install --no-package-lock";
    case "pnpm":
      return `pnpm install${ifLocked("pnpm-lock.yaml", "--frozen-lockfile")}`;
    case "yarn":
      return `yarn install${ifLocked("yarn.lock", "--frozen-lockfile")}`;
    case "berry":
      return `yarn install${ifLocked("yarn.lock", "--immutable")}`;
  }
}

/** Checks whether the tests load a build folder that the tree lacks, directly or through the package's entry point. */
function testsLoadOutput(folder: Folder, manifest: Partial<Package>, testScript: string): boolean {
  const missing = OUTPUT_FOLDERS.filter((name) => !folder.paths.some((path) => path.startsWith(`${name}/`)));
  const namesOutput = (text: string): boolean =>
    missing.some((name) => new RegExp(`(^|[\\s"/])${name}(/|$)`).test(text));
  const entryIsBuilt = namesOutput(JSON.stringify([manifest.main, manifest.exports]));
  const loadsOutput = (test: string): boolean =>
    [...folder.text(test).matchAll(/(?:from|import|require)\s*\(?["']([^"']+)["']/g)].some(([, name = ""]) => {
      if (!name.startsWith(".")) return entryIsBuilt && name === manifest.name;
      const target = posix.join(posix.dirname(test), name);
      return /^\.\/?$/.test(target) ? entryIsBuilt : namesOutput(target);
    });
  return namesOutput(testScript) || folder.paths.some((path) => NODE_TEST.test(path) && loadsOutput(path));
}
