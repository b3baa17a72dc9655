import type { Event } from "../domain/events.ts";
import type { Clock } from "../domain/ports/clock.ts";
import type { Host, HostResult } from "../domain/ports/host.ts";
import type { Model, ModelFault, ModelReply } from "../domain/ports/model.ts";
import type { CommandResult, Sandbox } from "../domain/ports/sandbox.ts";
import type { Store } from "../domain/ports/store.ts";
import type { InjectedFault, Scenario, ScriptedReply } from "../domain/scenario.ts";
import type { PortOverrides } from "../kernel/port-overrides.ts";
import { nameOf } from "./trajectory.ts";

type Injection = InjectedFault["inject"];

/** A delivery is one action that the simulated outside service performed. */
export interface Delivery {
  readonly key: string;
  readonly what: string;
}

const DELAY_MS = 48 * 3_600_000;
const MODEL_FAULTS: Partial<Record<Injection, ModelFault>> = {
  rate_limit: { fault: "rate_limit", message: "Too many requests.", retryAfterMs: 60_000 },
  outage: { fault: "transient", message: "The service is unavailable." },
  refusal: { fault: "refused", message: "The key is not valid." },
};
const COMMAND_FAULTS: Partial<Record<Injection, Pick<CommandResult, "end" | "exitCode" | "output">>> = {
  timeout: { end: "timeout", exitCode: 137, output: "" },
  exit_1: { end: "exited", exitCode: 1, output: "The connection was reset. Try again." },
  permission_denied: { end: "exited", exitCode: 126, output: "sh: Permission denied" },
};

/** Overrides the ports of one trial to supply a scripted model, an outside service, and the scenario's faults. */
export class FaultInjector {
  readonly fired: Injection[] = [];
  readonly deliveries: Delivery[] = [];
  /** Records everything that was sent to a model. */
  readonly prompts: string[] = [];
  readonly overrides: PortOverrides;

  readonly #scenario: Scenario;
  readonly #isScripted: boolean;
  readonly #counts = new Map<InjectedFault | string, number>();
  #process = new AbortController();
  /** These faults apply to the effect that is now running. */
  #armed: Injection[] = [];
  /** The simulated process dies after the effect with this event number has acted, before its outcome is stored. */
  #killAfterSeq?: number;
  #deliveredBefore = 0;
  #aheadMs = 0;
  #skipsWait = false;

  constructor(scenario: Scenario, isScripted: boolean) {
    this.#scenario = scenario;
    this.#isScripted = isScripted;
    this.overrides = {
      store: (real) => this.#store(real),
      clock: (real) => this.#clock(real),
      model: (real) => this.#model(real),
      sandbox: (real) => this.#sandbox(real),
      host: () => this.#host(),
    };
  }

  /** Starts a simulated process. The signal aborts when a fault kills it, after which it can store nothing. */
  startProcess(): AbortSignal {
    this.#process = new AbortController();
    this.#killAfterSeq = undefined;
    return this.#process.signal;
  }

  /** Counts one more occurrence of `name`, and returns the faults that are due at it. */
  faultsAt(name: string): Injection[] {
    const due = this.#scenario.faults.filter(
      (fault) => [fault.at].flat().includes(name) && this.#count(fault) === fault.nth,
    );
    const injections = due.map(({ inject }) => inject);
    this.fired.push(...injections);
    if (injections.includes("delay")) this.#aheadMs += DELAY_MS;
    return injections;
  }

  #count(of: InjectedFault | string): number {
    this.#counts.set(of, (this.#counts.get(of) ?? 0) + 1);
    return this.#counts.get(of) ?? 0;
  }

  #take<T>(table: Partial<Record<Injection, T>>): T | undefined {
    const index = this.#armed.findIndex((injection) => injection in table);
    return index < 0 ? undefined : table[this.#armed.splice(index, 1)[0] as Injection];
  }

  #store(real: Store): Store {
    const diesIf = (isDue: boolean): void => {
      if (isDue) this.#process.abort();
      this.#process.signal.throwIfAborted();
    };
    const extend: Store["extend"] = async (name, batch) => {
      diesIf(this.#killAfterSeq !== undefined && this.deliveries.length > this.#deliveredBefore);
      return real.extend(name, batch);
    };
    const append: Store["append"] = async (run, batch) => {
      const events = batch.events.map((bytes, index): Event => ({ ...JSON.parse(bytes), seq: batch.seq + index }));
      diesIf(events.some((event) => event.type === "outcome" && event.of === this.#killAfterSeq));
      const written = await real.append(run, batch);
      for (const event of events) {
        if (event.type !== "intent") continue;
        this.#armed = this.faultsAt(nameOf(event.request));
        if (this.#armed.includes("kill"))
          [this.#killAfterSeq, this.#deliveredBefore] = [event.seq, this.deliveries.length];
        if (this.#armed.includes("kill_before")) this.#process.abort();
        if (this.#armed.includes("cancel")) await real.post(run, { ask: "cancel", by: "simulated user" });
      }
      return written;
    };
    return { ...real, append, extend };
  }

  /** Only the wait for an injected fault is skipped. A real provider's rate limit is waited out. */
  #clock(real: Clock): Clock {
    return {
      now: () => real.now() + this.#aheadMs,
      sleep: async (ms, signal) => {
        if (this.#skipsWait) this.#aheadMs += ms;
        else await real.sleep(ms, signal);
      },
    };
  }

  #model(real: Model): Model {
    const reply: Model["reply"] = async (request, signal) => {
      this.prompts.push(JSON.stringify(request.messages));
      const fault = this.#take(MODEL_FAULTS);
      this.#skipsWait = fault !== undefined;
      return fault ?? (this.#isScripted ? this.#scriptedReply(request.role) : real.reply(request, signal));
    };
    return { id: real.id, price: real.price, window: (signal) => real.window(signal), reply };
  }

  #scriptedReply(role = ""): ModelReply {
    const { script = [] } = this.#scenario;
    const [part, replies = []] = Array.isArray(script) ? ["", script] : [role, script[role]];
    const { text = "", calls, ...call }: ScriptedReply = replies[Math.min(this.#count(part), replies.length) - 1] ?? {};
    const made = (calls ?? (call.tool ? [call] : [])).map(({ tool = "", args = {} }) => ({
      name: tool,
      args: typeof args === "string" ? args : JSON.stringify(args),
    }));
    return { text, calls: made, cutOff: false };
  }

  #sandbox(real: Sandbox): Sandbox {
    const run: Sandbox["run"] = async (command, signal) => {
      const fault = this.#take(COMMAND_FAULTS);
      return fault ? { ...fault, durationMs: 0, reports: {} } : real.run(command, signal);
    };
    return { ...real, run };
  }

  /** No host command of a scenario really runs. They go to one simulated service, which does not deduplicate. */
  #host(): Host {
    const run: Host["run"] = async ({ argv, env = {} }): Promise<HostResult> => {
      const [verb, ...words] = argv[0] === "sh" ? (argv[2] ?? "").split(" ") : argv;
      const [key = "", what] = [env.BELAY_IDEMPOTENCY_KEY, words.join(" ")];
      const fault = this.#take(COMMAND_FAULTS);
      const exit = (exitCode?: number): HostResult => ({ exitCode, stdout: "", stderr: fault?.output ?? "" });
      if (fault?.end === "exited") return exit(fault.exitCode);
      if (verb === "delivered") return exit(this.deliveries.some((each) => each.what === what) ? 0 : 1);
      if (verb !== "deliver") return exit(127);
      this.deliveries.push({ key, what });
      return exit(fault ? undefined : 0);
    };
    return { run };
  }
}
