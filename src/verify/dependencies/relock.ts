import { posix } from "node:path";
import type { DependencyChange } from "../../domain/dependency.ts";
import type { Repository, Tree } from "../../domain/ports/workspace.ts";
import { quote } from "../../domain/shell-quote.ts";

type Relock = (lock: string, changes: readonly DependencyChange[]) => string;

const npm: Relock = () => "npm install --package-lock-only --ignore-scripts --no-audit --no-fund";
const pnpm: Relock = () => "pnpm install --lockfile-only --no-frozen-lockfile --ignore-scripts";

/** Commands are keyed by manifest, then by lock file. Each changes as little of the lock file as it can. */
const RELOCKS: Readonly<Record<string, Readonly<Record<string, Relock>>>> = {
  "package.json": {
    "pnpm-lock.yaml": pnpm,
    "yarn.lock": (lock) =>
      lock.includes("__metadata:") ? "yarn install --mode update-lockfile" : "yarn install --ignore-scripts",
    "npm-shrinkwrap.json": npm,
    "package-lock.json": npm,
  },
  "pnpm-workspace.yaml": { "pnpm-lock.yaml": pnpm },
  "pyproject.toml": {
    "uv.lock": () => "uv lock",
    "poetry.lock": (lock) => (/^lock-version = "(1\.|2\.0)/m.test(lock) ? "poetry lock --no-update" : "poetry lock"),
  },
  "Cargo.toml": { "Cargo.lock": () => "cargo update --workspace" },
  // A module's first dependency makes its go.sum. `go mod tidy` would drop a requirement that no code imports yet.
  "go.mod": {
    "go.mod": (_lock, changes) => {
      const wanted = changes.flatMap(({ name, to = "" }) => (/^v\S+$/.test(to) ? [quote(`${name}@${to}`)] : []));
      const fetch = wanted.length > 0 ? `go get -- ${wanted.join(" ")} && ` : "";
      return `${fetch}go list -e -mod=mod -deps -test ./... > /dev/null`;
    },
  },
};

/** Returns the shell command that updates the lock files of `tree` to match its edited manifests, if any. */
export async function relockCommand(
  repository: Repository,
  tree: Tree,
  changes: readonly DependencyChange[],
): Promise<string | undefined> {
  const commands = new Set<string>();
  for (const file of new Set(changes.map((change) => change.file))) {
    const relocks = RELOCKS[posix.basename(file)] ?? {};
    const candidates = foldersAbove(file).flatMap((folder) =>
      Object.keys(relocks).map((name) => posix.join(folder, name)),
    );
    const found = await repository.read(tree, candidates);
    const lock = candidates.find((path) => found.has(path));
    if (!lock) continue;
    const edits = changes.filter((change) => change.file === file);
    const command = relocks[posix.basename(lock)]?.(String(found.get(lock)), edits);
    const folder = posix.dirname(lock);
    if (command) commands.add(folder === "." ? command : `(cd ${quote(`./${folder}`)} && ${command})`);
  }
  return [...commands].join(" && ") || undefined;
}

/** The nearest folder comes first. A workspace keeps one lock file for all its members. */
function foldersAbove(file: string): string[] {
  const parts = file.split("/");
  return parts.map((_part, depth) => parts.slice(0, depth).join("/")).reverse();
}
