import { z } from "zod";
import { redact } from "../../policy/redact.ts";
import { type Answer, failed, linesThatFit } from "./support/answer.ts";
import { pathArgument } from "./support/arguments.ts";
import { MAX_FILE_BYTES, problemWith } from "./support/file-problems.ts";
import { defineTool, type ToolContext } from "./tool.ts";

/** A path with this prefix names the full output of an earlier command. */
export const LOG = "log:";
const line = z.number().min(1).transform(Math.floor);

export const readFile = defineTool({
  name: "read_file",
  schema: z
    .object({ path: pathArgument, start_line: line.optional(), end_line: line.optional() })
    .describe("Read a file, or some of its lines."),
  access: "read",
  pathKind: "file",
  target: ({ path }) => path,
  async execute({ start_line: from = 1, end_line: to }, toolContext) {
    const path = toolContext.call.target;
    const text = path.startsWith(LOG) ? await logText(path, toolContext) : await fileText(path, toolContext);
    if (typeof text !== "string") return text;
    // A private key is only recognised whole, so it is redacted before the text is cut.
    const lines = (text.includes("PRIVATE KEY") ? redact(text, []) : text).replace(/\r?\n$/, "").split(/\r?\n/);
    const last = Math.min(to ?? Infinity, lines.length);
    if (from > last) return failed(`${path} has ${lines.length} lines, and none from ${from} to ${to ?? "the end"}.`);
    const shown = linesThatFit(lines.slice(from - 1, last), toolContext.maxBytes);
    const end = from + shown.length - 1;
    const rest = end < last ? ` For more, read from start_line ${end + 1}.` : "";
    const data = { source: path, text: shown.join("\n") };
    return { status: "ok", note: `Lines ${from} to ${end} of ${lines.length}.${rest}`, data };
  },
});

async function fileText(path: string, toolContext: ToolContext): Promise<string | Answer> {
  const content = await (await toolContext.copy.open()).read(path, MAX_FILE_BYTES);
  if ("problem" in content) return problemWith(content, toolContext);
  return content.includes(0) ? failed(`${path} is not UTF-8 text.`) : new TextDecoder().decode(content);
}

async function logText(path: string, { context, logs }: ToolContext): Promise<string | Answer> {
  const found = logs.find(({ id }) => LOG + id === path);
  return found ? context.artifacts.text(found.log) : failed(`There is no ${path}.`);
}
