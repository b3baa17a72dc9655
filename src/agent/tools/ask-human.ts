import { z } from "zod";
import { BoundedText } from "../finish-schemas.ts";
import { defineTool } from "./tool.ts";

export const askHuman = defineTool({
  name: "ask_human",
  schema: z.object({ question: BoundedText }).describe("Stop and ask the person. Use it when stuck or in doubt."),
  access: "none",
  target: ({ question }) => question,
  async execute(_args, { answer }) {
    return { status: "ok", note: `The person answers: ${answer}` };
  },
});
