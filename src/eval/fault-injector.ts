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

/** Something that the outside service was made to do. */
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

/** The world of one trial, as the ports show it: a scripted model, an outside service, and the scenario's faults. */
export class FaultInjector {
  readonly fired: Injection[] = [];
  readonly deliveries: Delivery[] = [];
  /** All that was sent to a model. */
  readonly prompts: string[] = [];
  readonly overrides: PortOverrides;

  readonly #scenario: Scenario;
  readonly #isScripted: boolean;
  readonly #counts = new Map<InjectedFault | string, number>();
  #power = new AbortController();
  /** The faults that the effect now in flight is to meet. */
  #armed: Injection[] = [];
  /** The effect of which nothing more is stored once it has acted. */
  #doomed?: number;
  #deliveredBefore = 0;
  #aheadMs = 0;
  #mayHurry = false;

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

  /** A process's life. The signal aborts when a fault kills it, after which it can store nothing. */
  live(): AbortSignal {
    this.#power = new AbortController();
    this.#doomed = undefined;
    return this.#power.signal;
  }

  /** The faults that are due, now that `name` has come once more. */
  meet(name: string): Injection[] {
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
      if (isDue) this.#power.abort();
      this.#power.signal.throwIfAborted();
    };
    const extend: Store["extend"] = async (name, batch) => {
      diesIf(this.#doomed !== undefined && this.deliveries.length > this.#deliveredBefore);
      return real.extend(name, batch);
    };
    const append: Store["append"] = async (run, batch) => {
      const events = batch.events.map((bytes, index): Event => ({ ...JSON.parse(bytes), seq: batch.seq + index }));
      diesIf(events.some((event) => event.type === "outcome" && event.of === this.#doomed));
      const written = await real.append(run, batch);
      for (const event of events) {
        if (event.type !== "intent") continue;
        this.#armed = this.meet(nameOf(event.request));
        if (this.#armed.includes("kill")) [this.#doomed, this.#deliveredBefore] = [event.seq, this.deliveries.length];
        if (this.#armed.includes("kill_before")) this.#power.abort();
        if (this.#armed.includes("cancel")) await real.post(run, { ask: "cancel", by: "the stand-in" });
      }
      return written;
    };
    return { ...real, append, extend };
  }

  /** Only the wait for an injected fault is skipped. A real provider's limit must really be waited out. */
  #clock(real: Clock): Clock {
    return {
      now: () => real.now() + this.#aheadMs,
      sleep: async (ms, signal) => {
        if (this.#mayHurry) this.#aheadMs += ms;
        else await real.sleep(ms, signal);
      },
    };
  }

  #model(real: Model): Model {
    const reply: Model["reply"] = async (request, signal) => {
      this.prompts.push(JSON.stringify(request.messages));
      const fault = this.#take(MODEL_FAULTS);
      this.#mayHurry = fault !== undefined;
      return fault ?? (this.#isScripted ? this.#line(request.role) : real.reply(request, signal));
    };
    return { id: real.id, price: real.price, window: (signal) => real.window(signal), reply };
  }

  #line(role = ""): ModelReply {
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

  /** No command of a scenario runs on this machine. There is one service, which takes no care of repeats itself. */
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
