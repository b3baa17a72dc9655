import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { rename } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { BelayError } from "../../domain/error.ts";
import { markUsed, publish } from "./cache-dirs.ts";
import { backdate, duplicate, remove, walk } from "./folders.ts";
import { type Dependencies, isVirtualenv, makeToolCaches } from "./mounted-dependencies.ts";

const DEPENDENCY_FOLDER = /(^|\/)(node_modules|vendor|\.pnpm-store|\.yarn(\/[^/]+)?|\.tox|\.nox|__pypackages__)$/;
/** Folders that many tools share. Their children are lent one by one, so that they themselves can be written. */
const SHARED_IN_HOME = /^(\.cache|\.cache\/node|\.cargo|\.config|\.local|\.local\/share|\.m2|\.npm|go|go\/pkg)$/;
/** Logs may repeat `package_env`, and a compile cache has a shared place of its own. */
const NOT_KEPT_IN_HOME = [".npm/_logs", ".m2/settings.xml", ".cache/go-build"];

/** What a `setup` left. */
export interface Install {
  /** The path at which it saw the copy. */
  readonly seenAt: string;
  readonly dependencies: readonly Dependencies[];
  /** All else that it added to the copy, such as generated code or a lock file. */
  readonly products: readonly Dependencies[];
  /** By their place in the home folder. */
  readonly home: readonly Dependencies[];
}

interface Manifest {
  readonly seenAt: string;
  readonly dependencies: readonly string[];
  readonly products: readonly string[];
}

export function readInstall(entry: string): Install {
  const file = join(entry, "install.json");
  if (!existsSync(file))
    throw new BelayError(
      "failed",
      "install_missing",
      "The dependencies that setup installed are gone, perhaps through `belay gc`.",
      "Run the command again; setup will run afresh.",
    );
  markUsed(entry);
  const { seenAt, dependencies, products }: Manifest = JSON.parse(readFileSync(file, "utf8"));
  const isShared = (path: string): boolean => SHARED_IN_HOME.test(path);
  const home = [...walk(join(entry, "home"), isShared)]
    .filter(([path, kind]) => (kind.isDirectory() ? !isShared(path) : kind.isFile()))
    .map(([path]) => path);
  const from = (part: string, paths: readonly string[]): Dependencies[] =>
    paths.map((path) => ({ source: join(entry, part, path), path }));
  return {
    seenAt,
    dependencies: from("dependencies", dependencies),
    products: from("products", products),
    home: from("home", home),
  };
}

export function pathsIn(copy: string): Set<string> {
  return new Set(Array.from(walk(copy), ([path]) => path));
}

/** Keeps what the copy has gained. `draft` holds the home folder already, and becomes `entry` in one step. */
export async function keepInstall(
  { copy, before, seenAt }: { readonly copy: string; readonly before: ReadonlySet<string>; readonly seenAt: string },
  draft: string,
  entry: string,
): Promise<void> {
  const [dependencies, products]: [string[], string[]] = [[], []];
  for (const [path, kind] of [...walk(copy, (folder) => before.has(folder))]) {
    if (before.has(path) || ["__pycache__", ".git"].includes(kind.name)) continue;
    const source = join(copy, path);
    if (kind.isDirectory() && (DEPENDENCY_FOLDER.test(path) || isVirtualenv(source))) {
      const kept = join(draft, "dependencies", path);
      mkdirSync(dirname(kept), { recursive: true });
      await rename(source, kept).catch(() => duplicate(source, kept));
      if (basename(path) === "node_modules") makeToolCaches(kept);
      dependencies.push(path);
    } else if (kind.isDirectory() || kind.isFile() || kind.isSymbolicLink()) {
      await duplicate(source, join(draft, "products", path));
      products.push(path);
    }
  }
  await backdate(join(draft, "products"));
  const home = join(draft, "home");
  for (const [path] of [...walk(home, (folder) => SHARED_IN_HOME.test(folder))])
    if (NOT_KEPT_IN_HOME.includes(path)) await remove(join(home, path));
  writeFileSync(join(draft, "install.json"), JSON.stringify({ seenAt, dependencies, products } satisfies Manifest));
  await publish(draft, entry);
}
