import { posix } from "node:path";
import type { Call, ToolResult } from "../../domain/effects/agent.ts";
import type { Refusal } from "../../domain/events.ts";
import type { ActionResult, AgentAction } from "../../domain/ports/agent.ts";
import { resultFingerprints } from "../../kernel/loops.ts";
import type { Effect } from "../../kernel/workflow.ts";
import { denied, mayProposeCommand } from "../../policy/authority.ts";
import { redact } from "../../policy/redact.ts";
import type { AgentContext } from "../context.ts";
import { canChange, findTool, runsCommand } from "../tools/catalogue.ts";
import { judgeCall } from "../tools/guard.ts";

const MAX_TARGET_CHARS = 500;
const MAX_KEPT_CHARS = 20_000;

/** Converts an external agent's action into the redacted call that the journal stores. */
export function callOf(action: AgentAction, id: string, context: AgentContext): Call {
  const target = action.command ?? (pathsOf(action, context).join(", ") || action.title);
  return {
    id,
    tool: action.tool,
    target: redact(target, context.secrets).slice(0, MAX_TARGET_CHARS),
    args: context.artifacts.putText(redact(action.args, context.secrets)),
  };
}

/** One action of an external agent. The policy judges it like a call of Belay's own tools. */
export function actionEffect(
  action: AgentAction,
  carryOut: (path: string) => Promise<ActionResult>,
  context: AgentContext,
): Effect<"agent_tool"> {
  return {
    timed: true,
    isHarmless: () => true,
    async authorize(call, step) {
      const refusal = await judge(action, call, step, context);
      // What has already happened cannot be denied. The snapshot will show what it changed.
      return action.how === "told" && refusal?.is !== "fatal" ? undefined : refusal;
    },
    reserve({ tool }) {
      // A file request belongs to a tool call that was already counted.
      if (action.how === "file") return {};
      return runsCommand(tool) ? { tool_calls: 1, commands: 1 } : { tool_calls: 1 };
    },
    async execute(_call, { step }) {
      const [path = ""] = pathsOf(action, context);
      const real = action.how === "file" ? await (await context.copy(step).open()).locate(path) : undefined;
      return { output: resultOf(action, await carryOut(real ?? path), context) };
    },
  };
}

async function judge(
  action: AgentAction,
  call: Call,
  step: string,
  context: AgentContext,
): Promise<Refusal | undefined> {
  const { tool, command } = action;
  if (command !== undefined) {
    const refusal = await judgeCall({ ...call, target: command }, step, context);
    if (refusal || mayProposeCommand(context.authority(step), command)) return refusal;
    return denied("Only the checks may use the shell's operators. Run one allowed command at a time.");
  }
  const refusals = [];
  for (const target of pathsOf(action, context))
    refusals.push(
      await judgeCall({ ...call, tool: findTool(tool)?.pathKind ? tool : "search", target }, step, context),
    );
  return refusals.find((each) => each?.is === "fatal") ?? refusals.find(Boolean);
}

function pathsOf({ paths }: AgentAction, { grant: { repository: root } }: AgentContext): string[] {
  return [...new Set(paths.map((path) => posix.relative(root, posix.resolve(root, path)) || "."))];
}

function resultOf(
  action: AgentAction,
  { failed, text }: ActionResult,
  { artifacts, secrets }: AgentContext,
): ToolResult {
  // Some agents report no output. The arguments are fingerprinted instead, so different calls do not look alike.
  const { result, gist } = resultFingerprints(text || action.args);
  return {
    status: failed ? "error" : "ok",
    text: artifacts.putText(redact(text, secrets).slice(0, MAX_KEPT_CHARS)),
    result,
    gist: failed || canChange(action.tool) ? gist : result,
  };
}
