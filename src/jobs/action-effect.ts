import { finishAnswer } from "../agent/simple-loop.ts";
import { type Answer, failed, resultOf } from "../agent/tools/support/answer.ts";
import type { Action } from "../domain/bindings.ts";
import type { Call } from "../domain/effects/agent.ts";
import type { Question, Refusal } from "../domain/events.ts";
import { fingerprint } from "../domain/hash.ts";
import type { Reason } from "../domain/reason.ts";
import type { Effect } from "../kernel/workflow.ts";
import { redact } from "../policy/redact.ts";
import { BUILT_IN_TOOLS, needsApproval, parametersOf } from "./bindings.ts";
import { bindAction } from "./bound-actions.ts";
import { expectedErrorMessage, type JobContext, valuesFor } from "./context.ts";
import { isInDoubt, type KeyedAction, performOnce, recoverAction } from "./idempotency.ts";
import { forbids, jobPermissionsOf } from "./passport.ts";
import { stopCondition } from "./proofs.ts";
import { itemAt } from "./state.ts";
import { fillDeep, UnusableValue, type Values } from "./templates.ts";

/** Runs one of a passport's actions, whether a rule, a model or a person chose it. */
export function actionEffect(context: JobContext, signal: AbortSignal): Effect<"tool"> {
  const { journal, secrets } = context;
  const { artifacts } = journal;
  const fault = (error: unknown): Answer => failed(expectedErrorMessage(error));
  const runBuiltIn = ({ tool, target }: Call, answer?: string): Answer =>
    tool === "finish"
      ? finishAnswer(target, artifacts, secrets)
      : { status: "ok", note: answer ? `The person answers: ${answer}` : "" };
  return {
    timed: true,
    authorize: (call, step) => authorizeAction(call, step, context, signal),
    reserve: ({ tool }) => ({
      tool_calls: 1,
      commands: journal.state.grant.bindings.actions[tool]?.does === "command" ? 1 : 0,
    }),
    async execute(call, { step, answer, signal: stop }) {
      const result = BUILT_IN_TOOLS.includes(call.tool)
        ? runBuiltIn(call, answer)
        : await performOnce(await prepare(call, step, context), answer, context, stop).catch(fault);
      return { output: resultOf(result, { artifacts, secrets }) };
    },
    async reconcile(call, step) {
      if (BUILT_IN_TOOLS.includes(call.tool)) return undefined;
      const result = await recoverAction(await prepare(call, step, context), context, signal).catch(fault);
      return result && resultOf(result, { artifacts, secrets });
    },
  };
}

async function authorizeAction(
  call: Call,
  step: string,
  context: JobContext,
  signal: AbortSignal,
): Promise<Refusal | undefined> {
  const { id, tool, target, problem } = call;
  const { passport, bindings } = context.journal.state.grant;
  const { item, doubts } = itemAt(context.journal.state, step);
  const held = (question: Omit<Question, "isLocal">): Refusal => ({
    is: "held",
    question: { ...question, subject: { item: item.name, call: id, ...question.subject }, isLocal: true },
  });
  if (!passport.allowed_actions.includes(tool) && (Object.hasOwn(bindings.actions, tool) || forbids(passport, tool)))
    return { is: "denied", why: `It led to ${tool}, which the passport does not allow.` };
  if (problem) return { is: "invalid", why: problem };
  if (tool === "ask_human") return held({ kind: "question", needs: "input", subject: { question: target } });
  if (BUILT_IN_TOOLS.includes(tool)) return undefined;

  const bound = await prepare(call, step, context).catch(expectedErrorMessage);
  if (typeof bound === "string") return { is: "invalid", why: `${tool} cannot be done. ${bound}` };
  const { action, key } = bound;
  const reason =
    (await changedSinceGrant(bound, context, signal)) ??
    (action.effect === "read" ? undefined : await stopCondition(context, signal));
  if (reason) return { is: "fatal", reason };

  const subject = { action: tool, effect: action.effect, preview: redact(bound.preview, context.secrets), key };
  if (doubts > 0)
    return held({
      kind: "unknown_outcome",
      needs: "input",
      subject: { ...subject, doubts },
      choices: ["done", "retry"],
    });
  // An action that an earlier run left in doubt needs no approval: it is not run again without asking a person.
  return needsApproval(action) && !(await isInDoubt(bound, context))
    ? held({ kind: "action", needs: "approval", subject })
    : undefined;
}

/** Returns a stop reason if the action's binding or MCP tool has changed since the run began. */
async function changedSinceGrant(
  { name, action }: KeyedAction,
  context: JobContext,
  signal: AbortSignal,
): Promise<Reason | undefined> {
  const { grant } = context.journal.state;
  const next = "Run the job again to use the current definition.";
  if (context.currentPowers.actions[name]?.binding !== jobPermissionsOf(grant).actions[name]?.binding)
    return {
      code: "passport_changed",
      message: `${name} was changed or removed after this run began, so it was not run.`,
      next,
    };
  if (action.does !== "mcp") return undefined;
  if (
    fingerprint(await context.servers.describe(action.server, action.tool, signal)) === fingerprint(grant.tools[name])
  )
    return undefined;
  const message = `The tool ${action.tool} of ${action.server} has changed since this run began, so it was not called.`;
  return { code: "tool_changed", message, next };
}

async function prepare({ tool: name, args: argsRef }: Call, step: string, context: JobContext): Promise<KeyedAction> {
  const { state, artifacts } = context.journal;
  const [itemState, action] = [itemAt(state, step), state.grant.bindings.actions[name] as Action];
  const [values, given] = [await valuesFor(context, itemState.item), JSON.parse(await artifacts.text(argsRef))];
  // A rule's arguments are templates. A model's arguments are literal text.
  const args = (itemState.conversation ? given : fillDeep(given, values)) as Values;
  const mismatch = context.validate(parametersOf(action, state.grant.tools[name]), args);
  if (mismatch) throw new UnusableValue(`Its arguments are wrong: ${mismatch}.`);
  const call = { name, action, args, values, itemState };
  const bound = bindAction(call, context);
  return { ...call, ...bound, key: fingerprint([itemState.item.key, name, bound.preview]) };
}
