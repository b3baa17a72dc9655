import type { Call, Fault } from "../../domain/effects/agent.ts";
import type { EffectName, Output, Request } from "../../domain/effects.ts";
import { fingerprint } from "../../domain/hash.ts";
import type { AgentGate } from "../../domain/ports/agent.ts";
import type { Reason } from "../../domain/reason.ts";
import type { Effect, EffectContext, EffectResult } from "../../kernel/workflow.ts";
import { redact } from "../../policy/redact.ts";
import type { AgentContext } from "../context.ts";
import { modelEffect, spendOf } from "../model-effect.ts";
import { judgeProgress, NO_PROGRESS, withResult } from "../progress.ts";
import { writesFiles } from "../tools/catalogue.ts";
import { affordableOutput } from "../turn.ts";
import { actionEffect, callOf } from "./actions.ts";

/** Up to here, retrying is left to the agent, which keeps its context that way. */
const PATIENCE = { faults: 3, waitMs: 15_000 };
const WARNING =
  "Warning: you are going in circles, with the same calls or results as before. Try something different, or ask your question. If this goes on, the run is stopped.";

/** Takes all that an agent asks for in one turn through the door, and halts it when going on is of no use. */
export class AgentSupervisor implements AgentGate {
  readonly #context: AgentContext;
  readonly #occasion: EffectContext;
  readonly #halt = new AbortController();
  readonly #requests = new Set<Promise<unknown>>();
  /** No snapshot is taken of a live copy, so the last edit of each path stands for the tree. */
  readonly #edits = new Map<string, unknown>();
  #progress = NO_PROGRESS;
  #calls = 0;
  #faults: Fault[] = [];
  #isAnswered = false;

  /** Why the run cannot go on. */
  stop?: Reason;
  /** What the door itself threw. */
  failure?: { readonly error: unknown };

  constructor(context: AgentContext, occasion: EffectContext) {
    this.#context = context;
    this.#occasion = occasion;
  }

  get halted(): AbortSignal {
    return this.#halt.signal;
  }

  /** The provider's fault at which the turn ended. One refusal among good replies is the agent's own affair. */
  get trouble(): Fault | undefined {
    const last = this.#faults.at(-1);
    return last?.fault === "refused" && this.#isAnswered && !this.halted.aborted ? undefined : last;
  }

  async request(
    ...[{ promptTokens, maxOutputTokens: asked }, send]: Parameters<AgentGate["request"]>
  ): Promise<boolean> {
    const [context, { step }] = [this.#context, this.#occasion];
    const { model } = context.conversation(step);
    const affordable = (): number => affordableOutput({ promptTokens, outputTokens: Infinity }, model, context.means());
    // Near the end of the budget, what another request has reserved may yet come back.
    while (this.#requests.size > 0 && affordable() < (this.#requests.size + 1) * (promptTokens + asked))
      await Promise.race(this.#requests);
    const spent = context.beforeAsking?.(step);
    if (spent?.is === "fatal") this.#end(spent.reason);

    const input = { model: model.id, promptTokens, maxOutputTokens: Math.min(asked, affordable()) };
    const effect: Effect<"gateway"> = {
      timed: true,
      reserve: modelEffect(context).reserve,
      async execute({ maxOutputTokens }, { signal }) {
        const exchange = await send(maxOutputTokens, signal);
        if ("tokens" in exchange) return { output: exchange, spent: spendOf(exchange.tokens, model.price) };
        const billed = { input: exchange.fault === "transient" ? promptTokens : 0, output: 0 };
        const output = { ...exchange, message: redact(exchange.message, context.secrets) };
        return { output, spent: spendOf(billed, model.price) };
      },
    };
    const passage = this.#pass({ effect: "gateway", input }, effect).finally(() => this.#requests.delete(passage));
    this.#requests.add(passage);
    const { output } = await passage;
    if (output) this.#note(output);
    return output !== undefined;
  }

  async use(...[action, carryOut]: Parameters<AgentGate["use"]>): ReturnType<AgentGate["use"]> {
    const call = callOf(action, `a${++this.#calls}`, this.#context);
    const request = { effect: "agent_tool", input: { ...call, how: action.how } } as const;
    const { output, objection } = await this.#pass(request, actionEffect(action, carryOut, this.#context));
    if (!output) return { refusal: objection && "why" in objection ? objection.why : "The run has stopped." };
    return action.how === "file" ? {} : { warning: this.#watch(call, output) };
  }

  async #pass<K extends EffectName>(request: Request<K>, effect: Effect<K>): Promise<EffectResult<K>> {
    if (this.halted.aborted) return {};
    try {
      const passage = await this.#occasion.act(request, effect);
      if (passage.objection?.is === "fatal") this.#end(passage.objection.reason);
      return passage;
    } catch (error) {
      this.failure ??= { error };
      this.#halt.abort();
      return {};
    }
  }

  #note(exchange: Output<"gateway">): void {
    if (this.halted.aborted) return;
    if ("tokens" in exchange) [this.#faults, this.#isAnswered] = [[], true];
    // A prompt that is too long is the agent's to shorten.
    else if (exchange.fault !== "overflow") this.#faults.push(exchange);
    const waitMs = this.#faults.at(-1)?.retryAfterMs ?? 0;
    if (this.#faults.length >= PATIENCE.faults || waitMs > PATIENCE.waitMs) this.#halt.abort();
  }

  #watch(call: Call, output: Output<"agent_tool">): string | undefined {
    if (writesFiles(call.tool) && output.status === "ok") this.#edits.set(call.target, call.args);
    this.#progress = withResult(this.#progress, call, output, { tree: fingerprint([...this.#edits]), changed: [] });
    const verdict = judgeProgress(this.#progress);
    if (verdict && "stop" in verdict) this.#end(verdict.stop);
    if (!verdict || "stop" in verdict) return undefined;
    this.#progress = { ...this.#progress, warned: [verdict.warn] };
    return WARNING;
  }

  #end(reason: Reason): void {
    this.stop ??= reason;
    this.#halt.abort();
  }
}
