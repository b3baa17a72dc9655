import { basename, dirname, join } from "node:path";
import picomatch from "picomatch";
import type { PathTest } from "../../domain/ports/workspace.ts";
import { parentsOf, statOf } from "./paths.ts";

/** Names that only tools give. `build`, `dist` and `coverage` are not here: they are also names of source folders. */
export const GENERATED_FILES = [
  "node_modules",
  ".venv",
  "__pycache__",
  "*.pyc",
  "*.egg-info",
  ".eggs",
  ".pytest_cache",
  ".mypy_cache",
  ".ruff_cache",
  ".hypothesis",
  ".tox",
  ".nox",
  ".coverage",
  ".coverage.*",
  ".nyc_output",
  ".eslintcache",
  "*.tsbuildinfo",
  ".pnpm-store",
  ".turbo",
  ".gradle",
  ".DS_Store",
  ".belay-apply-*",
];
/** A virtualenv, a conda environment, cargo's `target` and lcov's report, whatever they are called. */
const MARKERS = ["pyvenv.cfg", "conda-meta", "CACHEDIR.TAG", "lcov-report"];
const BUILD_FILES = ["pom.xml", "Cargo.toml"];

const hasLitterName = picomatch(GENERATED_FILES, { dot: true });

/** Tells what installs and test runs leave in a folder, for paths that are not tracked. */
export function generatedFilesIn(folder: string, isTrackedFolder: PathTest): PathTest {
  const answers = new Map<string, boolean>();
  const holds = (path: string, names: readonly string[]): boolean =>
    names.some((name) => statOf(join(folder, path, name)));
  const isMade = (path: string): boolean =>
    holds(path, MARKERS) || (basename(path) === "target" && holds(dirname(path), BUILD_FILES));
  const isLitter = (path: string): boolean => {
    const answer = answers.get(path) ?? (hasLitterName(basename(path)) || (!isTrackedFolder(path) && isMade(path)));
    answers.set(path, answer);
    return answer;
  };
  return (path) => parentsOf(path).some(isLitter) || isLitter(path);
}
