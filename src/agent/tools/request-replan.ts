import { z } from "zod";
import { BoundedText, Quotation } from "../finish-schemas.ts";
import { labelOf } from "./support/arguments.ts";
import { submitReport } from "./support/submit-report.ts";
import { defineTool } from "./tool.ts";

export const requestReplan = defineTool({
  name: "request_replan",
  schema: z
    .object({ reason: BoundedText, evidence: z.array(Quotation).min(1).max(5) })
    .describe("Ask for a new plan, because a fact that you found shows that this one cannot work."),
  access: "none",
  isTeamOnly: true,
  target: ({ reason }) => labelOf(reason),
  async execute({ reason, evidence }, toolContext) {
    return submitReport(toolContext, "The planner is asked for a new plan.", async ({ locateAll, faults }) => {
      const facts = await locateAll(evidence);
      const refusal = faults.length === 0 && toolContext.context.beforeReplanning(facts);
      if (refusal) faults.push(refusal);
      return { summary: reason, evidence: facts };
    });
  },
});
