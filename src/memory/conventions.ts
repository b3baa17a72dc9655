import { posix } from "node:path";
import { redact } from "../policy/redact.ts";
import { type RepositoryView, readTexts } from "./repository-view.ts";

/** These are tried in order, in any letter case. */
const NAMES = ["agents.md", "claude.md"];
const SYMLINK = "120000";

/** Reads the project's instructions for agents. They are only prompt text, and grant no permission. */
export async function conventionsIn(
  view: RepositoryView,
  secrets: readonly string[],
): Promise<{ path: string; text: string } | undefined> {
  const atRoot = [...view.entries.keys()].filter((path) => !path.includes("/") && view.readable(path));
  for (const name of NAMES.flatMap((wanted) => atRoot.filter((path) => path.toLowerCase() === wanted))) {
    const path = await followed(view, name);
    const text = (await readTexts(view, [path])).get(path)?.join("\n").trimEnd();
    if (text) return { path, text: redact(text, secrets) };
  }
  return undefined;
}

/** Projects often keep one file and link the other names to it. The link is followed within the tree alone. */
async function followed({ repository, tree, entries }: RepositoryView, path: string): Promise<string> {
  if (entries.get(path)?.mode !== SYMLINK) return path;
  return posix.normalize(String((await repository.read(tree, [path])).get(path)));
}
