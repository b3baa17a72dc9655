import { handedIn } from "../../agent/errand.ts";
import { type Answer, failed, resultOf } from "../../agent/tools/answer.ts";
import type { Action } from "../../domain/bindings.ts";
import type { Call } from "../../domain/effects.ts";
import type { Objection, Question } from "../../domain/events.ts";
import { fingerprint } from "../../domain/hash.ts";
import type { Effect } from "../../kernel/workflow.ts";
import { EXITS, needsApproval, parametersOf } from "../../policy/bindings.ts";
import { forbids } from "../../policy/passport.ts";
import { redact } from "../../policy/redact.ts";
import { fillArgv, fillDeep, Unfit, type Values } from "../../policy/templates.ts";
import { type Deed, deedOf, type Order } from "./deeds.ts";
import { failures } from "./proofs.ts";
import { faultIn, runCommand, type Site, valuesFor } from "./site.ts";
import { isUnchanged } from "./source.ts";
import { itemAt } from "./state.ts";

type Keyed = Order & Deed & { readonly key: string };

const DONE: Answer = { status: "ok", note: "It has happened, and was not done again." };
const UNKNOWN: Answer = { status: "unknown", note: "It was cut off, and nothing shows that it happened." };

/** One action of a passport, whether a rule, a model or a person chose it. */
export function actionEffect(site: Site, signal: AbortSignal): Effect<"tool"> {
  const { journal, secrets } = site;
  const { artifacts } = journal;
  return {
    timed: true,
    authorize: (call, step) => judge(call, step, site, signal),
    reserve: ({ tool }) => ({
      tool_calls: 1,
      commands: journal.state.grant.bindings.actions[tool]?.does === "command" ? 1 : 0,
    }),
    async execute(call, { step, answer, signal: stop }) {
      const said: Record<string, () => Promise<Answer>> = {
        finish: async () => handedIn(call.target, artifacts, secrets),
        ask_human: async () => ({ status: "ok", note: `The person answers: ${answer}` }),
        stop_item: async () => ({ status: "ok", note: "" }),
      };
      const result = EXITS.includes(call.tool) ? said[call.tool]?.() : undefined;
      const acting = result ?? carryOut(await prepare(call, step, site), answer, site, stop);
      return { output: resultOf(await acting.catch((error) => failed(faultIn(error))), { artifacts, secrets }) };
    },
    async reconcile(call, step) {
      if (EXITS.includes(call.tool)) return undefined;
      const answer = await afterCut(await prepare(call, step, site), site, signal);
      return answer && resultOf(answer, { artifacts, secrets });
    },
  };
}

async function judge(call: Call, step: string, site: Site, signal: AbortSignal): Promise<Objection | undefined> {
  const { id, tool, target, problem } = call;
  const { passport, bindings, tools } = site.journal.state.grant;
  const { item, doubts } = itemAt(site.journal.state, step);
  const held = (question: Omit<Question, "isLocal">): Objection => ({
    is: "held",
    question: { ...question, subject: { item: item.name, call: id, ...question.subject }, isLocal: true },
  });
  const passports = [passport, site.today];
  const isAllowed = passports.every(({ allowed_actions: allowed }) => allowed.includes(tool));
  if (!isAllowed && (Object.hasOwn(bindings.actions, tool) || passports.some((each) => forbids(each, tool))))
    return { is: "denied", why: `It led to ${tool}, which the passport does not allow.` };
  if (problem) return { is: "invalid", why: problem };
  if (tool === "ask_human") return held({ kind: "question", needs: "input", subject: { question: target } });
  if (EXITS.includes(tool)) return undefined;

  const deed = await prepare(call, step, site).catch(faultIn);
  if (typeof deed === "string") return { is: "invalid", why: `${tool} cannot be done. ${deed}` };
  const { action, key } = deed;
  if (action.does === "mcp") {
    const now = await site.servers.describe(action.server, action.tool, signal);
    if (fingerprint(now) !== fingerprint(tools[tool])) {
      const message = `The tool ${action.tool} of ${action.server} has changed since this run began, so it was not called.`;
      return {
        is: "fatal",
        reason: { code: "tool_changed", message, next: "Run the job again, to review the change." },
      };
    }
  }
  const subject = { action: tool, effect: action.effect, preview: redact(deed.preview, site.secrets), key };
  if (doubts > 0)
    return held({
      kind: "unknown_outcome",
      needs: "input",
      subject: { ...subject, doubts },
      choices: ["done", "retry"],
    });
  return needsApproval(action) ? held({ kind: "action", needs: "approval", subject }) : undefined;
}

async function prepare({ tool: name, args: said }: Call, step: string, site: Site): Promise<Keyed> {
  const { state, artifacts } = site.journal;
  const [own, action] = [itemAt(state, step), state.grant.bindings.actions[name] as Action];
  const [values, given] = [await valuesFor(site, own.item), JSON.parse(await artifacts.text(said))];
  // A rule's arguments are templates. A model's are only text.
  const args = (own.talk ? given : fillDeep(given, values)) as Values;
  const misfit = site.validate(parametersOf(action, state.grant.tools[name]), args);
  if (misfit) throw new Unfit(`Its arguments are wrong: ${misfit}.`);
  const order = { name, action, args, values, own };
  const deed = deedOf(order, site);
  return { ...order, ...deed, key: fingerprint([own.item.key, name, deed.preview]) };
}

/** `answer` is what a person said of an attempt that was cut off. */
async function carryOut(deed: Keyed, answer: string | undefined, site: Site, signal: AbortSignal): Promise<Answer> {
  const { action, own, key } = deed;
  if (action.effect === "read") {
    const result = await deed.do(key, signal);
    return result.status === "unknown" ? { ...result, status: "error" } : result;
  }
  const wasDone = own.doubts > 0 && (answer === "done" || (await hasHappened(deed, site, signal)));
  if (wasDone || (await site.ledger.read()).keys.has(key)) return noted(deed, DONE, site);
  if (own.changes.length === 0 && !(await isUnchanged(site, own.item, signal)))
    return { status: "transient", note: "The item has changed since it was read, so nothing was done." };

  const result = await deed.do(key, signal);
  if (result.status === "ok") return noted(deed, result, site);
  return result.status === "unknown" && (await hasHappened(deed, site, signal)) ? noted(deed, DONE, site) : result;
}

/** Undefined where it is safe to do again. */
async function afterCut(deed: Keyed, site: Site, signal: AbortSignal): Promise<Answer | undefined> {
  const { action } = deed;
  if (action.effect === "read") return undefined;
  if (await hasHappened(deed, site, signal)) return noted(deed, DONE, site);
  return "repeatable" in action && !action.repeatable ? UNKNOWN : undefined;
}

/** Asks the target. With no way to ask, the proofs tell: they did not hold before the action. */
async function hasHappened(deed: Keyed, site: Site, signal: AbortSignal): Promise<boolean> {
  const { action, args, values, own, key, recover } = deed;
  if (recover) return recover();
  if ((await site.ledger.read()).keys.has(key)) return true;
  if ("status" in action && action.status)
    return (await runCommand(site, fillArgv(action.status, { ...args, ...values }), signal, { key })).exitCode === 0;
  const { passport, bindings } = site.journal.state.grant;
  const silent = ["audit_event", "source_unchanged"] as const;
  const canTell = passport.proof.some((name) => !silent.some((check) => check === bindings.proofs[name]?.check));
  return canTell && own.changes.length === 0 && (await failures(site, own.item, signal, silent)).length === 0;
}

/** Safe to repeat. */
async function noted({ name, own, key, recover }: Keyed, answer: Answer, site: Site): Promise<Answer> {
  const { journal, ledger, files } = site;
  const { passport, bindings } = journal.state.grant;
  // Belay's own file actions leave their record on the disk.
  if (!recover) await ledger.add(({ keys }) => (keys.has(key) ? undefined : { type: "acted", key, run: journal.id }));
  if (bindings.audit_log && !(await files.mentions(bindings.audit_log, key))) {
    const at = new Date(journal.keeping.clock.now()).toISOString();
    const event = { at, agent_id: passport.agent_id, run: journal.id, item: own.item.name, item_key: own.item.key };
    await files.append(bindings.audit_log, JSON.stringify({ ...event, action: name, key }));
  }
  return answer;
}
