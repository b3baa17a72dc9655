import type { Viewpoint } from "../../memory/knowledge.ts";
import { type Answer, failed, type ToolContext } from "./answer.ts";
import type { Args } from "./catalogue.ts";

export async function recall({ query }: Args<"recall">, toolContext: ToolContext): Promise<Answer> {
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
}

export async function remember(record: Args<"remember">, toolContext: ToolContext): Promise<Answer> {
  const { context, step } = toolContext;
  const proposal = { ...record, run: context.run, owner: context.conversation(step).brief.role.role_id };
  const result = await context.knowledge.propose(proposal, await viewpointOf(toolContext));
  return "refused" in result
    ? failed(result.refused)
    : { status: "ok", note: `Proposed as ${result.id}. It counts once a person verifies it.` };
}

async function viewpointOf({ context, copy, authority }: ToolContext): Promise<Viewpoint> {
  await copy.rebuild();
  return { ...context.grant.base, readable: authority.paths.readable };
}
