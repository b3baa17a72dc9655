import { z } from "zod";
import type { QueryScope } from "../../memory/knowledge.ts";
import { BoundedText } from "../finish-schemas.ts";
import { defineTool, type ToolContext } from "./tool.ts";

export const recall = defineTool({
  name: "recall",
  schema: z.object({ query: BoundedText }).describe("Search the project's memory, documents and history."),
  access: "read",
  isTeamOnly: true,
  target: ({ query }) => query,
  async execute({ query }, toolContext) {
    const passages = await toolContext.context.knowledge.search(
      query,
      await viewpointOf(toolContext),
      toolContext.maxBytes,
    );
    if (passages.length === 0)
      return { status: "ok", note: "Nothing in the project's memory, documents or history is about that." };
    const text = passages.map(({ source, text }) => `[${source}]\n${text}`).join("\n\n");
    return {
      status: "ok",
      note: `${passages.length} found.`,
      data: { source: "the project's memory, documents and history", text },
    };
  },
});

export async function viewpointOf({ context, copy, authority }: ToolContext): Promise<QueryScope> {
  await copy.rebuild();
  return { ...context.grant.base, readable: authority.paths.readable };
}
