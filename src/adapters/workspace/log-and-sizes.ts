import { asLines, fields, lines } from "./git.ts";
import type { ObjectStore } from "./object-store.ts";

export async function log(store: ObjectStore, commit: string, maxCommits: number): Promise<Map<string, string>> {
  const options = ["-z", "--no-merges", "--format=%H %B", `--max-count=${maxCommits}`];
  const records = fields(await store.git(["log", ...options, commit, "--"]));
  return new Map(records.map((record) => [record.slice(0, commit.length), record.slice(commit.length).trim()]));
}

export async function sizes(store: ObjectStore, ids: readonly string[]): Promise<Map<string, number>> {
  if (ids.length === 0) return new Map();
  const input = asLines(ids);
  const listed = await store.git(["cat-file", "--buffer", "--batch-check=%(objectname) %(objectsize)"], { input });
  const found = lines(listed).filter((line) => !line.endsWith(" missing"));
  return new Map(found.map((line) => line.split(" ")).map(([id = "", size]) => [id, Number(size)]));
}
