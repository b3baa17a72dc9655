import { posix } from "node:path";

/** The absolute paths at which a command may have seen the repository: the user's checkout, or the workspace. */
export type Roots = readonly string[];

/** The path from the repository's root, or undefined for one outside it. */
export function inRepository(path: string, roots: Roots): string | undefined {
  return roots.map((root) => posix.relative(root, path)).find((relative) => !/^\.\.(\/|$)/.test(relative));
}

/** Strips from a test's name what differs between runs: the workspace's path, and the addresses of objects. */
export function stableName(name: string, roots: Roots): string {
  return roots.reduce((text, root) => text.replaceAll(`${root}/`, ""), name).replace(/ at 0x[\da-f]+>/g, ">");
}
