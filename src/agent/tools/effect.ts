import { BelayError } from "../../domain/error.ts";
import type { Effect } from "../../kernel/workflow.ts";
import { PROPOSE_LEVEL } from "../../policy/levels.ts";
import type { AgentContext } from "../context.ts";
import { resultBytes, windowSpaceFor } from "../context-window.ts";
import { canChange, findToolFor, runsCommand } from "./catalogue.ts";
import { judgeCall, judgeEdit } from "./guard.ts";
import { remember } from "./remember.ts";
import { type Answer, failed, resultOf } from "./support/answer.ts";
import { withSyntaxErrors } from "./support/syntax-errors.ts";

const PROPOSED: Answer = { status: "ok", note: "Noted as a proposal for the person. Nothing was changed or run." };
const INTERRUPTED: Answer = {
  status: "unknown",
  note: "The command was interrupted, and what it changed was undone. Run it again if you still need it.",
};

/** One call of an agent's tool. */
export function toolEffect(context: AgentContext): Effect<"tool"> {
  return {
    timed: true,
    isHarmless: ({ tool }) => !canChange(tool) && tool !== remember.name,
    authorize: (call, step) => judgeCall(call, step, context),
    reserve({ tool }, step) {
      if (runsCommand(tool)) return { tool_calls: 1, commands: 1 };
      const { brief, invalidReports } = context.conversation(step);
      const plansAgain = tool === "finish" && brief.role.output_schema === "plan" && invalidReports > 0;
      return plansAgain ? { tool_calls: 1, replans: 1 } : { tool_calls: 1 };
    },
    async execute(call, { step, answer, signal }) {
      const [authority, conversation] = [context.authority(step), context.conversation(step)];
      if (authority.policy.level === PROPOSE_LEVEL && canChange(call.tool))
        return { output: resultOf(PROPOSED, context) };
      const maxBytes = resultBytes(conversation, windowSpaceFor(conversation));
      const { brief, logs } = conversation;
      const tool = findToolFor(brief.role.output_schema, call.tool);
      if (!tool) throw new Error(`The policy allowed the unknown tool ${call.tool}.`);
      // The arguments were validated against the tool's schema when the reply was read.
      const args = JSON.parse(await context.artifacts.text(call.args));
      const [roleId, copy] = [brief.role.role_id, context.copy(step)];
      const toolContext = { context, step, roleId, call, copy, authority, logs, maxBytes, answer, signal };
      const result = await tool.execute(args, toolContext).catch(reportGitFailure);
      return { output: resultOf(await withSyntaxErrors(result, toolContext), context) };
    },
    check: ({ edit }, step) => edit && judgeEdit(edit, context.authority(step)),
    // After a crash, a read or write is simply repeated. The agent decides whether to repeat a command.
    reconcile: async ({ tool }) => (runsCommand(tool) ? resultOf(INTERRUPTED, context) : undefined),
  };
}

/** Reports a git failure to the model. If it were thrown, every resume would repeat the call and fail again. */
function reportGitFailure(error: unknown): Answer {
  if (!(error instanceof BelayError) || !["invalid_path", "git_failed"].includes(error.code)) throw error;
  return failed(`Git cannot record what this call did, so it was undone: ${error.message}`);
}
