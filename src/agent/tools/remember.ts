import { z } from "zod";
import { MemoryKind } from "../../domain/memory.ts";
import { BoundedText } from "../finish-schemas.ts";
import { viewpointOf } from "./recall.ts";
import { failed } from "./support/answer.ts";
import { labelOf } from "./support/arguments.ts";
import { defineTool } from "./tool.ts";

export const remember = defineTool({
  name: "remember",
  schema: z
    .object({ kind: MemoryKind, content: BoundedText, source: BoundedText.describe("PATH:FROM-TO") })
    .describe("Propose a lasting fact about the project, for a person to verify."),
  access: "none",
  target: ({ content }) => labelOf(content),
  async execute(record, toolContext) {
    const { context, roleId } = toolContext;
    const proposal = { ...record, run: context.run, owner: roleId };
    const result = await context.knowledge.propose(proposal, await viewpointOf(toolContext));
    return "refused" in result
      ? failed(result.refused)
      : { status: "ok", note: `Proposed as ${result.id}. It counts once a person verifies it.` };
  },
});
