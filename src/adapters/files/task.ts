import { existsSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { BelayError } from "../../domain/error.ts";
import { POLICY_FILE, Policy } from "../../domain/policy.ts";
import { type Task, TaskFrontMatter } from "../../domain/task.ts";
import { type FileKind, parseFileAs } from "./document.ts";
import { readAll, readBytes, toText } from "./text.ts";

const FRONT_MATTER: FileKind<TaskFrontMatter> = {
  schema: TaskFrontMatter,
  name: "task",
  neighbours: { [POLICY_FILE]: Policy },
};

export const MAX_TITLE_CHARS = 200;
const OPENING = /^\s*---[ \t]*\n/;
const CLOSING = /^(?:---|\.\.\.)[ \t]*$/m;
const CODE_BLOCK = /^(```|~~~)[\s\S]*?^\1/gm;
const HEADING = /^ {0,3}#{1,6}[^\S\n]+(\S.*)$|^(\S.*)\n(?:=+|-+) *$/m;
const STRAY_KEYS = new RegExp(`^[ \\t]*[-–—]+[ \\t]*\\n[ \\t]*(?:${TaskFrontMatter.keyof().options.join("|")}):`, "m");

const PATH_LIKE = [
  /^[\w.~-]*[./\\][\w./\\-]*[\w/]$/, // one word with a dot or a slash inside
  /^(?:\S+|[^\s/]*\/.*)\.(?:md|markdown|txt)$/i,
];

/** `argument` is a file, a sentence, or `-` for standard input. */
export async function readTask(argument: string, cwd: string): Promise<Task> {
  if (argument === "-") return parseTask(await readAll(process.stdin, "standard input"), "standard input", cwd);
  const isFile = argument !== "" && existsSync(resolve(cwd, argument));
  if (isFile || PATH_LIKE.some((form) => form.test(argument))) return readTaskFile(argument, cwd);
  return parseTask(argument, "The task", cwd);
}

export async function readTaskFile(path: string, cwd: string): Promise<Task> {
  const file = resolve(cwd, path);
  return parseTask(await readBytes(file, path), path, dirname(file));
}

/** The task's `holdout` path is relative to `folder`. */
export function parseTask(content: string | Uint8Array, name: string, folder: string): Task {
  const text = toText(content, name);
  if (text.trim() === "")
    throw new BelayError("usage", "empty_task", `${name} is empty.`, "Say what should change, in a sentence or more.");
  const { head, body } = split(text, name);
  const frontMatter = parseFileAs(FRONT_MATTER, head, name);
  const holdout = frontMatter.holdout && holdoutFolder(resolve(folder, frontMatter.holdout), name);
  return { ...frontMatter, ...(holdout && { holdout }), title: titleOf(body) || name, body };
}

/** `head` keeps its opening line, which YAML allows, so that its line numbers are the file's. */
function split(text: string, name: string): { head: string; body: string } {
  const misplaced = (message: string): BelayError =>
    new BelayError(
      "usage",
      "invalid_syntax",
      `${name}: ${message}`,
      "Front matter comes first in the file, between two lines of three hyphens (---).",
    );
  const opening = OPENING.exec(text)?.[0];
  if (!opening) {
    // Treating misplaced front matter as prose would silently drop a scope or a check.
    if (STRAY_KEYS.test(text.replace(CODE_BLOCK, ""))) throw misplaced("its front matter does not open the file.");
    return { head: "", body: text.trim() };
  }
  const rest = text.slice(opening.length);
  const closing = CLOSING.exec(rest);
  if (!closing) throw misplaced("its front matter is never closed.");
  return {
    head: opening.replace(/[^\n-]/g, "") + rest.slice(0, closing.index),
    body: rest.slice(closing.index + closing[0].length).trim(),
  };
}

function titleOf(body: string): string {
  const heading = HEADING.exec(body.replace(CODE_BLOCK, ""));
  const line = heading?.[1] ?? heading?.[2] ?? body.split("\n", 1)[0] ?? "";
  return [...line]
    .slice(0, MAX_TITLE_CHARS)
    .join("")
    .trim()
    .replace(/\s+#+$/, "");
}

function holdoutFolder(folder: string, name: string): string {
  if (existsSync(folder) && statSync(folder).isDirectory()) return folder;
  const next = "Give the folder of hidden tests, relative to the task file.";
  throw new BelayError("usage", "invalid_value", `${name}: holdout names ${folder}, which is not a folder.`, next);
}
