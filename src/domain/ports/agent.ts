import type { ModelFault, Tokens } from "./model.ts";
import type { Command, CommandResult, CommandSetup } from "./sandbox.ts";

/** What became of one request to the provider. */
export type Exchange = { readonly tokens: Tokens } | ModelFault;

/** One use of a tool, in the words of Belay's own tools where there is a match. */
export interface AgentAction {
  /** `asked` waits for leave, `told` has already happened, and `file` is a read or write that Belay does itself. */
  readonly how: "asked" | "told" | "file";
  readonly tool: string;
  readonly title: string;
  /** As the agent wrote them. */
  readonly paths: readonly string[];
  readonly command?: string;
  /** As JSON. */
  readonly args: string;
}

export interface ActionResult {
  readonly failed: boolean;
  readonly text: string;
}

/** The one door, as another maker's agent meets it. Nothing that it refuses is begun, and no call rejects. */
export interface AgentGate {
  /** `send` learns how long a reply the budget allows. False once the budget is spent. */
  request(
    size: { readonly promptTokens: number; readonly maxOutputTokens: number },
    send: (maxOutputTokens: number, signal: AbortSignal) => Promise<Exchange>,
  ): Promise<boolean>;
  /** `carryOut` gets the action's first path, relative to the copy and with its links followed. */
  use(
    action: AgentAction,
    carryOut: (path: string) => Promise<ActionResult>,
  ): Promise<{ readonly refusal?: string; readonly warning?: string }>;
}

export interface AgentTurn {
  readonly prompt: string;
  /** The copy, as the agent sees it and as a folder of the host. */
  readonly root: string;
  readonly folder: string;
  readonly door: AgentGate;
  /** Runs the agent's process in the sandbox. */
  run(command: Omit<Command, keyof CommandSetup>, signal: AbortSignal): Promise<CommandResult>;
}

export interface TurnEnd {
  /** `silent` was stopped for giving no sign of life, and `halted` by the signal. */
  readonly end: CommandResult["end"] | "silent" | "halted";
  /** False if it never took the prompt. */
  readonly isStarted: boolean;
  readonly exitCode?: number;
  /** Its closing words. */
  readonly said: string;
  readonly log: string;
}

/** Another maker's agent. Each turn is a new process, which knows only its prompt and the copy. */
export interface ExternalAgent {
  /** However it ends, the process is dead by then. It rejects only when the sandbox fails. */
  work(turn: AgentTurn, signal: AbortSignal): Promise<TurnEnd>;
}
