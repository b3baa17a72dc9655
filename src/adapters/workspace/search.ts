import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import type { SearchMatch } from "../../domain/ports/workspace.ts";

const MAX_ARGUMENT_CHARACTERS = 30_000;
const MAX_PATTERN_CHARACTERS = 10_000;
const MAX_LINE_CHARACTERS = 500;

type SearchResult = SearchMatch[] | { readonly invalid: string };

interface RipgrepMessage {
  readonly type: string;
  readonly data: {
    readonly path: { readonly text: string };
    readonly line_number: number;
    readonly lines: { readonly text?: string; readonly bytes?: string };
    readonly binary_offset: number | null;
  };
}

/** ripgrep is handed its files by name, so it walks nothing and opens nothing else. They must be regular files. */
export async function searchFiles(
  folder: string,
  paths: readonly string[],
  { pattern, maxMatches }: { readonly pattern: string; readonly maxMatches: number },
  signal: AbortSignal,
): Promise<SearchResult> {
  if (pattern.includes("\0")) return { invalid: "The pattern holds a NUL character." };
  if (pattern.length > MAX_PATTERN_CHARACTERS) {
    return { invalid: `The pattern is longer than ${MAX_PATTERN_CHARACTERS} characters.` };
  }
  const matches: SearchMatch[] = [];
  for (const batch of batches(paths)) {
    if (matches.length >= maxMatches) break;
    const found = await ripgrep(folder, batch, pattern, maxMatches - matches.length, signal);
    if ("invalid" in found) return found;
    matches.push(...found);
  }
  return matches;
}

/** There is always one batch, so that a bad pattern is reported even with no file to search. */
function* batches(paths: readonly string[]): Generator<string[]> {
  let [batch, characters]: [string[], number] = [[], 0];
  for (const path of paths) {
    if (characters > MAX_ARGUMENT_CHARACTERS) {
      yield batch;
      [batch, characters] = [[], 0];
    }
    batch.push(`./${path}`);
    characters += path.length + 3;
  }
  yield batch.length > 0 ? batch : ["/dev/null"];
}

async function ripgrep(
  cwd: string,
  files: string[],
  pattern: string,
  max: number,
  signal: AbortSignal,
): Promise<SearchResult> {
  const { rgPath } = await import("@vscode/ripgrep");
  signal.throwIfAborted();
  const options = [
    "--no-config",
    "--json",
    "--crlf",
    "--threads=1",
    "--no-mmap",
    "--no-messages",
    `--max-count=${max}`,
  ];
  const child = spawn(rgPath, [...options, `--regexp=${pattern}`, "--", ...files], {
    cwd,
    env: {},
    signal,
    stdio: ["ignore", "pipe", "pipe"],
  });
  const collect = async (): Promise<SearchMatch[]> => {
    const matches: SearchMatch[] = [];
    let inFile: SearchMatch[] = [];
    for await (const line of createInterface({ input: child.stdout })) {
      const { type, data }: RipgrepMessage = JSON.parse(line);
      if (type === "begin") inFile = [];
      if (type === "match") inFile.push({ path: data.path.text.slice(2), line: data.line_number, text: lineOf(data) });
      if (type === "end" && data.binary_offset === null) matches.push(...inFile);
      if (matches.length >= max) break;
    }
    child.stdout.destroy();
    return matches.slice(0, max);
  };
  const [matches, errors] = await Promise.all([collect(), text(child.stderr), once(child, "close")]);
  return matches.length === 0 && errors !== "" ? { invalid: errors.replace(/^rg: /, "").trim() } : matches;
}

function lineOf({ lines }: RipgrepMessage["data"]): string {
  const line = (lines.text ?? Buffer.from(lines.bytes ?? "", "base64").toString()).replace(/\r?\n$/, "");
  return line.length > MAX_LINE_CHARACTERS ? `${line.slice(0, MAX_LINE_CHARACTERS)}…` : line;
}
