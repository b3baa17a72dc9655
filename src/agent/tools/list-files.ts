import { z } from "zod";
import { type Answer, failed } from "./support/answer.ts";
import { pathArgument } from "./support/arguments.ts";
import { outline } from "./support/outline.ts";
import { defineTool, type ToolContext } from "./tool.ts";

export const listFiles = defineTool({
  name: "list_files",
  schema: z.object({ path: pathArgument.optional() }).describe("List the files under a folder."),
  access: "read",
  pathKind: "folder",
  target: ({ path = "." }) => path,
  async execute(_args, toolContext) {
    const { target } = toolContext.call;
    const files = await filesAt(toolContext);
    if (files.length === 0) return nothingAt(target);
    const data = { source: `the files under ${target}`, text: outline(files, prefixOf(target), toolContext.maxBytes) };
    return { status: "ok", note: `${files.length} files.`, data };
  },
});

const prefixOf = (folder: string): string => (folder === "." ? "" : `${folder}/`);
export const nothingAt = (path: string): Answer =>
  failed(`There is no file that you may read under ${path}. Leave out the path to look everywhere.`);

export async function filesAt({ copy, call: { target }, authority }: ToolContext): Promise<string[]> {
  const prefix = prefixOf(target);
  const files = await (await copy.open()).files();
  return files.filter((path) => (path.startsWith(prefix) || path === target) && authority.paths.readable(path));
}
