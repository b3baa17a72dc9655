import type { ToolCallUpdate, ToolKind } from "@agentclientprotocol/sdk";
import type { ActionResult, AgentAction, AgentGate } from "../../domain/ports/agent.ts";

const TOOLS: Partial<Record<ToolKind, string>> = {
  read: "read_file",
  search: "search",
  edit: "edit_file",
  move: "edit_file",
  delete: "delete_file",
  execute: "run_command",
};
/** ACP does not define a tool call's input. These are the names that known agents use for a path. */
const PATH_FIELDS = ["filePath", "filepath", "file_path", "absolute_path", "path"];

interface TrackedCall {
  call: ToolCallUpdate;
  /** The call has already been passed to the gate. */
  isJudged?: boolean;
  finish?: (result: ActionResult) => void;
}

/** Assembles an agent's tool calls from its updates, and passes each to the gate once. */
export class ToolCalls {
  /** These go in the next prompt, since ACP has no field for the reason of a refusal. */
  readonly notices: string[] = [];
  readonly #gate: AgentGate;
  readonly #onWarning: () => void;
  readonly #tracked = new Map<string, TrackedCall>();
  readonly #uses = new Set<Promise<unknown>>();

  constructor(gate: AgentGate, onWarning: () => void) {
    this.#gate = gate;
    this.#onWarning = onWarning;
  }

  /** Asks the gate for permission. An allowed call stays open there until the agent reports its result. */
  permit(update: ToolCallUpdate): Promise<boolean> {
    const tracked = this.#merge(update);
    tracked.finish?.({ failed: false, text: "" });
    return new Promise((allow) => {
      const awaited = (): Promise<ActionResult> =>
        new Promise((finish) => {
          tracked.finish = finish;
          allow(true);
        });
      void this.#use(tracked, "asked", awaited).then(() => allow(false));
    });
  }

  note(update: ToolCallUpdate): void {
    const tracked = this.#merge(update);
    if (update.status !== "completed" && update.status !== "failed") return;
    const result = resultOf(tracked.call);
    this.#tracked.delete(update.toolCallId);
    if (tracked.isJudged) tracked.finish?.(result);
    else void this.#use(tracked, "told", async () => result);
  }

  /** Fails the unfinished calls. Call this after the agent has exited. */
  async close(): Promise<void> {
    for (const { finish } of this.#tracked.values()) finish?.({ failed: true, text: "The agent never finished it." });
    await Promise.all(this.#uses);
  }

  #merge(update: ToolCallUpdate): TrackedCall {
    const tracked = this.#tracked.get(update.toolCallId) ?? { call: update };
    const given = Object.entries(update).filter(([, value]) => value != null);
    tracked.call = { ...tracked.call, ...Object.fromEntries(given) };
    this.#tracked.set(update.toolCallId, tracked);
    return tracked;
  }

  #use(tracked: TrackedCall, how: AgentAction["how"], carryOut: () => Promise<ActionResult>): Promise<void> {
    tracked.isJudged = true;
    const action = actionOf(tracked.call, how);
    const use = this.#gate.use(action, carryOut).then(({ refusal, warning }) => {
      this.#uses.delete(use);
      if (refusal) this.notices.push(`Refused: ${action.command ?? action.title}\n${refusal}`);
      if (!warning) return;
      this.notices.push(warning);
      this.#onWarning();
    });
    this.#uses.add(use);
    return use;
  }
}

function actionOf({ kind, title, rawInput, locations, content }: ToolCallUpdate, how: AgentAction["how"]): AgentAction {
  const input = (typeof rawInput === "object" ? { ...rawInput } : {}) as Record<string, unknown>;
  const diffs = (content ?? []).filter((part) => part.type === "diff");
  const named = [...PATH_FIELDS.map((field) => input[field]), ...[...(locations ?? []), ...diffs].map((at) => at.path)];
  const paths = [...new Set(named.filter((path) => typeof path === "string"))].filter(Boolean);
  return {
    how,
    tool: TOOLS[kind ?? "other"] ?? kind ?? "other",
    title: title ?? "",
    paths: kind === "execute" ? [] : paths,
    command: kind === "execute" ? commandOf(input.command ?? input.cmd ?? title) : undefined,
    args: JSON.stringify(Object.keys(input).length > 0 ? input : { title, paths, diffs }),
  };
}

/** Codex gives the argument list of the shell that runs it. */
function commandOf(command: unknown): string {
  if (!Array.isArray(command)) return String(command ?? "").trim();
  return command.length === 3 && /^-l?c$/.test(command[1]) ? String(command[2]) : command.join(" ");
}

function resultOf({ status, content, rawOutput }: ToolCallUpdate): ActionResult {
  const texts = (content ?? []).flatMap((part) => {
    if (part.type === "diff") return `${part.path}\n${part.newText}`;
    return part.type === "content" && part.content.type === "text" ? part.content.text : [];
  });
  return { failed: status === "failed", text: texts.join("\n") || (JSON.stringify(rawOutput) ?? "") };
}
