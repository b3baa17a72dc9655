import { z } from "zod";
import { filesAt, nothingAt } from "./list-files.ts";
import { linesThatFit } from "./support/answer.ts";
import { commandArgument, pathArgument } from "./support/arguments.ts";
import { defineTool } from "./tool.ts";

const MAX_MATCHES = 200;
const MATCH_CHARS = 300;

export const search = defineTool({
  name: "search",
  schema: z
    .object({ pattern: commandArgument, path: pathArgument.optional() })
    .describe("Find the lines that match a regular expression."),
  access: "read",
  pathKind: "folder",
  target: ({ path = "." }) => path,
  async execute({ pattern }, toolContext) {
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
    const shown = linesThatFit(lines, toolContext.maxBytes);
    const isAll = shown.length === lines.length && lines.length < MAX_MATCHES;
    const note = isAll
      ? `${shown.length} lines match.`
      : `The first ${shown.length} matches; narrow the search for more.`;
    return { status: "ok", note, data: { source: "a search of the repository", text: shown.join("\n") } };
  },
});
