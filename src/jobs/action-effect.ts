import { handedIn } from "../agent/simple-loop.ts";
import { type Answer, failed, resultOf } from "../agent/tools/answer.ts";
import type { Action } from "../domain/bindings.ts";
import type { Call } from "../domain/effects/agent.ts";
import type { Question, Refusal } from "../domain/events.ts";
import { fingerprint } from "../domain/hash.ts";
import type { Reason } from "../domain/reason.ts";
import type { Effect } from "../kernel/workflow.ts";
import { redact } from "../policy/redact.ts";
import { EXITS, needsApproval, parametersOf } from "./bindings.ts";
import { bindAction } from "./bound-actions.ts";
import { faultIn, type JobContext, valuesFor } from "./context.ts";
import { afterCut, carryOut, isInDoubt, type Keyed } from "./idempotency.ts";
import { forbids, powersOf } from "./passport.ts";
import { stopCondition } from "./proofs.ts";
import { itemAt } from "./state.ts";
import { fillDeep, Unfit, type Values } from "./templates.ts";

/** One action of a passport, whether a rule, a model or a person chose it. */
export function actionEffect(context: JobContext, signal: AbortSignal): Effect<"tool"> {
  const { journal, secrets } = context;
  const { artifacts } = journal;
  const fault = (error: unknown): Answer => failed(faultIn(error));
  const exit = ({ tool, target }: Call, answer?: string): Answer =>
    tool === "finish"
      ? handedIn(target, artifacts, secrets)
      : { status: "ok", note: answer ? `The person answers: ${answer}` : "" };
  return {
    timed: true,
    authorize: (call, step) => judge(call, step, context, signal),
    reserve: ({ tool }) => ({
      tool_calls: 1,
      commands: journal.state.grant.bindings.actions[tool]?.does === "command" ? 1 : 0,
    }),
    async execute(call, { step, answer, signal: stop }) {
      const result = EXITS.includes(call.tool)
        ? exit(call, answer)
        : await carryOut(await prepare(call, step, context), answer, context, stop).catch(fault);
      return { output: resultOf(result, { artifacts, secrets }) };
    },
    async reconcile(call, step) {
      if (EXITS.includes(call.tool)) return undefined;
      const result = await afterCut(await prepare(call, step, context), context, signal).catch(fault);
      return result && resultOf(result, { artifacts, secrets });
    },
  };
}

async function judge(call: Call, step: string, context: JobContext, signal: AbortSignal): Promise<Refusal | undefined> {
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
  if (EXITS.includes(tool)) return undefined;

  const bound = await prepare(call, step, context).catch(faultIn);
  if (typeof bound === "string") return { is: "invalid", why: `${tool} cannot be done. ${bound}` };
  const { action, key } = bound;
  const reason =
    (await change(bound, context, signal)) ??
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
  // One that an earlier run left in doubt is only looked for, and then put to a person as that.
  return needsApproval(action) && !(await isInDoubt(bound, context))
    ? held({ kind: "action", needs: "approval", subject })
    : undefined;
}

/** Why the action is no longer the one that this run was granted, if it is not. */
async function change({ name, action }: Keyed, context: JobContext, signal: AbortSignal): Promise<Reason | undefined> {
  const { grant } = context.journal.state;
  const next = "Run the job again, which goes by how things stand now.";
  if (context.today.actions[name]?.binding !== powersOf(grant).actions[name]?.binding)
    return {
      code: "passport_changed",
      message: `${name} was changed or taken back since this run began, so it was not done.`,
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

async function prepare({ tool: name, args: said }: Call, step: string, context: JobContext): Promise<Keyed> {
  const { state, artifacts } = context.journal;
  const [own, action] = [itemAt(state, step), state.grant.bindings.actions[name] as Action];
  const [values, given] = [await valuesFor(context, own.item), JSON.parse(await artifacts.text(said))];
  // A rule's arguments are templates. A model's are only text.
  const args = (own.conversation ? given : fillDeep(given, values)) as Values;
  const misfit = context.validate(parametersOf(action, state.grant.tools[name]), args);
  if (misfit) throw new Unfit(`Its arguments are wrong: ${misfit}.`);
  const order = { name, action, args, values, own };
  const bound = bindAction(order, context);
  return { ...order, ...bound, key: fingerprint([own.item.key, name, bound.preview]) };
}
