import { BelayError } from "../../domain/error.ts";
import type { Effect } from "../../kernel/workflow.ts";
import { canChange, PROPOSES } from "../../policy/roles.ts";
import type { AgentContext } from "../context.ts";
import { resultBytes, windowSpaceFor } from "../window.ts";
import { type Answer, failed, resultOf, type ToolContext } from "./answer.ts";
import type { Args, ToolName } from "./catalogue.ts";
import { judgeCall, judgeEdit } from "./guard.ts";
import { listFiles, readFile, search } from "./reading.ts";
import { recall, remember } from "./recalling.ts";
import { finish, requestReplan } from "./reporting.ts";
import { runCommand } from "./running.ts";
import { withSyntaxErrors } from "./syntax.ts";
import { deleteFile, editFile, writeFile } from "./writing.ts";

type Handler<T extends ToolName> = (
  args: Args<T>,
  toolContext: ToolContext & { readonly answer?: string },
) => Promise<Answer>;

const HANDLERS: { readonly [T in ToolName]: Handler<T> } = {
  read_file: readFile,
  list_files: listFiles,
  search,
  edit_file: editFile,
  write_file: writeFile,
  delete_file: deleteFile,
  run_command: runCommand,
  ask_human: async (_args, { answer }) => ({ status: "ok", note: `The person answers: ${answer}` }),
  recall,
  remember,
  request_replan: requestReplan,
};

const PROPOSED: Answer = { status: "ok", note: "Noted as a proposal for the person. Nothing was changed or run." };
const INTERRUPTED: Answer = {
  status: "unknown",
  note: "The command was interrupted, and what it changed was undone. Run it again if you still need it.",
};

/** One call of an agent's tool. */
export function toolEffect(context: AgentContext): Effect<"tool"> {
  return {
    timed: true,
    isHarmless: ({ tool }) => !canChange(tool) && tool !== "remember",
    authorize: (call, step) => judgeCall(call, step, context),
    reserve({ tool }, step) {
      if (tool === "run_command") return { tool_calls: 1, commands: 1 };
      const { brief, invalidReports } = context.conversation(step);
      const plansAgain = tool === "finish" && brief.role.output_schema === "plan" && invalidReports > 0;
      return plansAgain ? { tool_calls: 1, replans: 1 } : { tool_calls: 1 };
    },
    async execute(call, { step, answer, signal }) {
      const [authority, conversation] = [context.authority(step), context.conversation(step)];
      if (authority.policy.level === PROPOSES && canChange(call.tool)) return { output: resultOf(PROPOSED, context) };
      const maxBytes = resultBytes(conversation, windowSpaceFor(conversation));
      // The arguments passed their tool's schema when the reply was read.
      const handler = (call.tool === "finish" ? finish : HANDLERS[call.tool as ToolName]) as Handler<ToolName>;
      const args = JSON.parse(await context.artifacts.text(call.args));
      const toolContext = { context, step, call, copy: context.copy(step), authority, maxBytes, answer, signal };
      const result = await handler(args, toolContext).catch(unrecordable);
      return { output: resultOf(await withSyntaxErrors(result, toolContext), context) };
    },
    check: ({ edit }, step) => edit && judgeEdit(edit, context.authority(step)),
    // A read or a write can simply be made again. A command is the agent's to repeat.
    reconcile: async ({ tool }) => (tool === "run_command" ? resultOf(INTERRUPTED, context) : undefined),
  };
}

/** Made again, the call would fail again, and the run could never be resumed. */
function unrecordable(error: unknown): Answer {
  if (!(error instanceof BelayError) || !["invalid_path", "git_failed"].includes(error.code)) throw error;
  return failed(`Git cannot record what this call did, so it was undone: ${error.message}`);
}
