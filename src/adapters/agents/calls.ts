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
/** The protocol leaves a call's input to the agent. These are the names in use. */
const PATH_FIELDS = ["filePath", "filepath", "file_path", "absolute_path", "path"];

interface Known {
  call: ToolCallUpdate;
  /** It has been to the door. */
  isJudged?: boolean;
  finish?: (result: ActionResult) => void;
}

/** Pieces an agent's tool calls together from its updates, and takes each through the door once. */
export class Calls {
  /** What the agent has yet to be told: ACP has no place for the reason of a refusal. */
  readonly notices: string[] = [];
  readonly #door: AgentGate;
  readonly #onWarning: () => void;
  readonly #known = new Map<string, Known>();
  readonly #uses = new Set<Promise<unknown>>();

  constructor(door: AgentGate, onWarning: () => void) {
    this.#door = door;
    this.#onWarning = onWarning;
  }

  /** A call that is allowed stays in the door until the agent says how it went. */
  permit(update: ToolCallUpdate): Promise<boolean> {
    const known = this.#merge(update);
    known.finish?.({ failed: false, text: "" });
    return new Promise((allow) => {
      const awaited = (): Promise<ActionResult> =>
        new Promise((finish) => {
          known.finish = finish;
          allow(true);
        });
      void this.#use(known, "asked", awaited).then(() => allow(false));
    });
  }

  note(update: ToolCallUpdate): void {
    const known = this.#merge(update);
    if (update.status !== "completed" && update.status !== "failed") return;
    const result = resultOf(known.call);
    this.#known.delete(update.toolCallId);
    if (known.isJudged) known.finish?.(result);
    else void this.#use(known, "told", async () => result);
  }

  /** Once the agent is dead. */
  async close(): Promise<void> {
    for (const { finish } of this.#known.values()) finish?.({ failed: true, text: "The agent never finished it." });
    await Promise.all(this.#uses);
  }

  #merge(update: ToolCallUpdate): Known {
    const known = this.#known.get(update.toolCallId) ?? { call: update };
    known.call = { ...known.call, ...Object.fromEntries(Object.entries(update).filter(([, value]) => value != null)) };
    this.#known.set(update.toolCallId, known);
    return known;
  }

  #use(known: Known, how: AgentAction["how"], carryOut: () => Promise<ActionResult>): Promise<void> {
    known.isJudged = true;
    const action = actionOf(known.call, how);
    const use = this.#door.use(action, carryOut).then(({ refusal, warning }) => {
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
