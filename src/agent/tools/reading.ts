import { redact } from "../../policy/redact.ts";
import { type Answer, failed, fitting, type ToolContext } from "./answer.ts";
import type { Args } from "./catalogue.ts";
import { MAX_FILE_BYTES, problemWith } from "./problems.ts";

export const LOG = "log:";
const MAX_MATCHES = 200;
const MATCH_CHARS = 300;

export async function readFile(
  { start_line: from = 1, end_line: to }: Args<"read_file">,
  toolContext: ToolContext,
): Promise<Answer> {
  const path = toolContext.call.target;
  const text = path.startsWith(LOG) ? await logText(path, toolContext) : await fileText(path, toolContext);
  if (typeof text !== "string") return text;
  // A key that spans lines is only recognised whole, so it goes before the text is cut.
  const lines = (text.includes("PRIVATE KEY") ? redact(text, []) : text).replace(/\r?\n$/, "").split(/\r?\n/);
  const last = Math.min(to ?? Infinity, lines.length);
  if (from > last) return failed(`${path} has ${lines.length} lines, and none from ${from} to ${to ?? "the end"}.`);
  const shown = fitting(lines.slice(from - 1, last), toolContext.maxBytes);
  const end = from + shown.length - 1;
  const rest = end < last ? ` For more, read from start_line ${end + 1}.` : "";
  const data = { source: path, text: shown.join("\n") };
  return { status: "ok", note: `Lines ${from} to ${end} of ${lines.length}.${rest}`, data };
}

async function fileText(path: string, toolContext: ToolContext): Promise<string | Answer> {
  const content = await (await toolContext.copy.open()).read(path, MAX_FILE_BYTES);
  if ("problem" in content) return problemWith(content, toolContext);
  return content.includes(0) ? failed(`${path} is not UTF-8 text.`) : new TextDecoder().decode(content);
}

async function logText(path: string, { context, step }: ToolContext): Promise<string | Answer> {
  const found = context.conversation(step).logs.find(({ id }) => LOG + id === path);
  return found ? context.artifacts.text(found.log) : failed(`There is no ${path}.`);
}

export async function listFiles(_args: Args<"list_files">, toolContext: ToolContext): Promise<Answer> {
  const { target } = toolContext.call;
  const files = await filesAt(toolContext);
  if (files.length === 0) return nothingAt(target);
  const data = { source: `the files under ${target}`, text: outline(files, prefixOf(target), toolContext.maxBytes) };
  return { status: "ok", note: `${files.length} files.`, data };
}

const prefixOf = (folder: string): string => (folder === "." ? "" : `${folder}/`);
const nothingAt = (path: string): Answer =>
  failed(`There is no file that you may read under ${path}. Leave out the path to look everywhere.`);

async function filesAt({ copy, call: { target }, authority }: ToolContext): Promise<string[]> {
  const prefix = prefixOf(target);
  const files = await (await copy.open()).files();
  return files.filter((path) => (path.startsWith(prefix) || path === target) && authority.paths.readable(path));
}

/** Every path if they fit; otherwise what lies directly under `prefix`, with a count for each folder. */
export function outline(files: readonly string[], prefix: string, maxBytes: number): string {
  if (fitting(files, maxBytes).length === files.length) return files.join("\n");
  const counts = new Map<string, number>();
  for (const path of files) {
    const top = path.slice(0, path.indexOf("/", prefix.length) + 1) || path;
    counts.set(top, (counts.get(top) ?? 0) + 1);
  }
  const entries = [...counts]
    .sort(([a], [b]) => Number(b.endsWith("/")) - Number(a.endsWith("/")))
    .map(([top, count]) => (top.endsWith("/") ? `${top} (${count} files)` : top));
  const shown = fitting(entries, maxBytes);
  return [...shown, ...(shown.length < entries.length ? [`and ${entries.length - shown.length} more`] : [])].join("\n");
}

export async function search({ pattern }: Args<"search">, toolContext: ToolContext): Promise<Answer> {
  const query = {
    pattern,
    path: toolContext.call.target,
    visible: toolContext.authority.paths.readable,
    maxMatches: MAX_MATCHES,
  };
  const matches = await (await toolContext.copy.open()).search(query, toolContext.signal);
  if ("invalid" in matches) return { status: "invalid", note: `The search cannot be run: ${matches.invalid}` };
  if (matches.length === 0 && (await filesAt(toolContext)).length === 0) return nothingAt(toolContext.call.target);
  if (matches.length === 0) return { status: "ok", note: "No line matches." };
  const lines = matches.map(({ path, line, text }) => `${path}:${line}: ${text.slice(0, MATCH_CHARS)}`);
  const shown = fitting(lines, toolContext.maxBytes);
  const isAll = shown.length === lines.length && lines.length < MAX_MATCHES;
  const note = isAll
    ? `${shown.length} lines match.`
    : `The first ${shown.length} matches; narrow the search for more.`;
  return { status: "ok", note, data: { source: "a search of the repository", text: shown.join("\n") } };
}
