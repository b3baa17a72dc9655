import { sizeOf, type TextRef } from "../domain/artifact.ts";
import type { Call, Fault, Reply, ToolResult } from "../domain/effects/agent.ts";
import type { Output } from "../domain/effects.ts";
import type { Event, Refusal } from "../domain/events.ts";
import type { GrantedModel } from "../domain/grant.ts";
import { fingerprint } from "../domain/hash.ts";
import type { CallFormat } from "../domain/ports/model.ts";
import type { Reason } from "../domain/reason.ts";
import type { Report } from "../domain/report.ts";
import { tooManyDenials } from "../kernel/execute-effect.ts";
import { type Brief, kitOf } from "./brief.ts";
import type { CallResult, Turn, Work } from "./history.ts";
import { bytesOf, type Piece } from "./pieces.ts";
import { NO_PROGRESS, type ProgressState, withEvidence, withReply, withResult } from "./progress.ts";
import { NO_RECAP, type Recap, recapPieces, withTurns } from "./recap.ts";

/** The faults since the last reply. */
export interface Trouble {
  readonly last: Fault;
  readonly at: number;
  readonly faults: readonly Fault[];
  /** The wait or compaction that the last one called for is done. */
  readonly handled: boolean;
}

/** One agent's talk with its model. Its size is bounded by the window, so a step's cost does not grow. */
export interface Conversation {
  readonly brief: Brief;
  readonly model: GrantedModel;
  readonly recap: Recap;
  /** The size of all that comes before the turns. */
  readonly fixedBytes: number;
  readonly turns: readonly Turn[];
  readonly replies: number;
  readonly calls: number;
  /** Replies in a row with no usable call. */
  readonly unusable: number;
  /** `schema` after an unusable reply, and `native` for good once the server has ignored a schema. */
  readonly callFormat?: CallFormat;
  /** Calls of `finish` whose report code refused. */
  readonly invalidReports: number;
  /** The size of the last prompt that was answered, as Belay and as the server counted it. */
  readonly counted?: { readonly bytes: number; readonly tokens: number };
  /** The smallest prompt that the server found too long. */
  readonly overflowBytes?: number;
  readonly trouble?: Trouble;
  readonly progress: ProgressState;
  readonly logs: readonly { readonly id: string; readonly log: TextRef }[];
  /** What a `finish` call handed in, while that call waits for its result. */
  readonly claim?: Report;
  /** Why another maker's agent may have no more turns. */
  readonly stop?: Reason;
}

/** What a message costs besides its text: roles, ids and brackets. */
const MESSAGE_BYTES = 100;
const MAX_DENIED_TURNS = 5;

export function open(brief: Brief, model: GrantedModel): Conversation {
  const counts = { replies: 0, calls: 0, unusable: 0, invalidReports: 0 };
  return { ...opening(brief, NO_RECAP), ...counts, model, turns: [], progress: NO_PROGRESS, logs: [] };
}

/** Drops all but the last `keep` turns from the prompt. The journal keeps them. */
export function compact(conversation: Conversation, keep: number, brief: Brief): Conversation {
  const cut = conversation.turns.length - keep;
  return {
    ...conversation,
    ...opening(brief, withTurns(conversation.recap, conversation.turns.slice(0, cut))),
    turns: conversation.turns.slice(cut),
    trouble: conversation.trouble && {
      ...conversation.trouble,
      handled: conversation.trouble.handled || conversation.trouble.last.fault === "overflow",
    },
  };
}

/** Goes on with another model, to which what the last one counted and signed means nothing. */
export function reroute(conversation: Conversation, model: GrantedModel): Conversation {
  const turns = conversation.turns.map((turn) => ({ ...turn, reply: { ...turn.reply, memo: undefined } }));
  return {
    ...conversation,
    model,
    turns,
    trouble: undefined,
    counted: undefined,
    overflowBytes: undefined,
    callFormat: undefined,
  };
}

/** `event` is one of this conversation's step, and `work` is the copy after it. */
export function follow(conversation: Conversation, event: Event, work: Work): Conversation {
  if (event.type === "refused")
    return event.request.effect === "tool" ? settle(conversation, objected(event.objection)) : conversation;
  if (event.type === "handed_back") return handBack(conversation, event.findings);
  if (event.type === "warned") {
    const progress = { ...conversation.progress, warned: [...conversation.progress.warned, event.about] };
    return { ...withLastTurn(conversation, (turn) => ({ ...turn, warning: event.about })), progress };
  }
  if (event.type !== "outcome") return conversation;
  const { response, objection } = event;
  switch (response.effect) {
    case "model":
      return "fault" in response.output
        ? faulted(conversation, response.output, event.at)
        : replied(conversation, response.output);
    case "agent":
      return returned(conversation, response.output, event);
    case "wait":
      return { ...conversation, trouble: conversation.trouble && { ...conversation.trouble, handled: true } };
    case "tool":
      return objection && objection.is !== "held"
        ? settle(conversation, objected(objection))
        : ran(conversation, response.output, work);
    default:
      return conversation;
  }
}

/** The first call that has no result yet. */
export function openCall({ turns }: Conversation): Call | undefined {
  const turn = turns.at(-1);
  return turn?.reply.calls[turn.results.length];
}

/** Gives the open call its result. */
export function settle(conversation: Conversation, result: CallResult): Conversation {
  const bytes = bytesOf([result.text]) + MESSAGE_BYTES;
  const add = (turn: Turn): Turn => ({ ...turn, results: [...turn.results, result], bytes: turn.bytes + bytes });
  return { ...withLastTurn(conversation, add), claim: undefined };
}

/** Replaces the result of the call that made `tree`, which the model has not been shown yet. */
export function refuseLastResult(conversation: Conversation, tree: string, result: CallResult): Conversation {
  const last = conversation.turns.at(-1)?.results.at(-1);
  if (last?.tree !== tree) return conversation;
  const bytes = bytesOf([result.text]) - bytesOf([last.text]);
  return withLastTurn(conversation, (turn) => ({
    ...turn,
    results: turn.results.with(-1, result),
    bytes: turn.bytes + bytes,
  }));
}

/** Answers a `finish` with what is wrong. Findings that the agent has not had before are new evidence. */
export function handBack(conversation: Conversation, findings: Piece): Conversation {
  return {
    ...settle(conversation, { status: "error", text: findings }),
    progress: withEvidence(conversation.progress, fingerprint(findings)),
  };
}

export function promptBytes({ fixedBytes, turns }: Conversation): number {
  return turns.reduce((sum, turn) => sum + turn.bytes, fixedBytes);
}

function opening(brief: Brief, recap: Recap): Pick<Conversation, "brief" | "recap" | "fixedBytes"> {
  const { instructions, specs } = kitOf(brief);
  const pieces = [instructions, JSON.stringify(specs), ...brief.pieces];
  return { brief, recap, fixedBytes: bytesOf([...pieces, ...recapPieces(recap)]) + 4 * MESSAGE_BYTES };
}

function replied(conversation: Conversation, reply: Reply): Conversation {
  // The model was offered no tools that it knows how to call, so this reply is not held against it.
  if (reply.schemaIgnored && reply.calls.length === 0)
    return { ...conversation, callFormat: "native", trouble: undefined };
  const isUsable = reply.calls.some((call) => !call.problem);
  const said = [reply.text, reply.memo ?? "", ...reply.calls.map((call) => call.args)];
  const bytes = said.reduce<number>((sum, part) => sum + sizeOf(part) + MESSAGE_BYTES / 2, 0);
  return {
    ...conversation,
    turns: [...conversation.turns, { reply, results: [], bytes }],
    replies: conversation.replies + 1,
    calls: conversation.calls + reply.calls.length,
    unusable: isUsable ? 0 : conversation.unusable + 1,
    callFormat: reply.schemaIgnored ? "native" : (conversation.callFormat ?? (isUsable ? undefined : "schema")),
    counted: { bytes: promptBytes(conversation), tokens: reply.tokens.input },
    trouble: undefined,
    progress: withReply(conversation.progress),
  };
}

function faulted(conversation: Conversation, last: Fault, at: number): Conversation {
  return {
    ...conversation,
    trouble: { last, at, faults: [...(conversation.trouble?.faults ?? []), last], handled: false },
    overflowBytes: last.fault === "overflow" ? promptBytes(conversation) : conversation.overflowBytes,
  };
}

function ran(conversation: Conversation, output: ToolResult, work: Work): Conversation {
  const call = openCall(conversation);
  if (!call || (call.tool === "finish" && output.report)) return { ...conversation, claim: output.report };
  const { status, text, exitCode, log, edit } = output;
  const tree = edit?.tree ?? work.tree;
  return {
    ...settle(conversation, { status, text, exitCode, tree }),
    invalidReports: conversation.invalidReports + (call.tool === "finish" ? 1 : 0),
    progress: withResult(conversation.progress, call, output, { ...work, tree }),
    logs: log === undefined ? conversation.logs : [...conversation.logs, { id: call.id, log }],
  };
}

/** The end of another maker's agent's turn counts as a call of `finish`, or of `ask_human`. */
function returned(
  conversation: Conversation,
  output: Output<"agent">,
  { objection, at }: Event<"outcome">,
): Conversation {
  const { stop, trouble, question, report } = output;
  const refusal = objection?.is === "held" ? undefined : objection;
  if (stop) return { ...conversation, stop };
  if (trouble && !refusal) return faulted(conversation, trouble, at);
  const tool = question && !refusal ? "ask_human" : "finish";
  const call = { id: `turn${conversation.replies + 1}`, tool, target: question ?? "", args: "{}" };
  const next = {
    ...replied(conversation, { text: "", calls: [call], tokens: { input: 0, output: 0 } }),
    progress: NO_PROGRESS,
  };
  if (refusal) return withDeniedTurn(next, refusal);
  return tool === "finish" ? { ...next, claim: report } : next;
}

/** Such a turn holds many calls that go through, so the run's own count of denials in a row never grows. */
function withDeniedTurn(before: Conversation, refusal: Refusal): Conversation {
  const conversation = settle(before, objected(refusal));
  const denied = conversation.turns.slice(-MAX_DENIED_TURNS).filter(({ results }) => results[0]?.status === "denied");
  if (denied.length < MAX_DENIED_TURNS || !("why" in refusal)) return conversation;
  return { ...conversation, stop: tooManyDenials(`in ${MAX_DENIED_TURNS} turns in a row`, refusal.why) };
}

function objected(objection: Refusal): CallResult {
  return { status: objection.is === "invalid" ? "invalid" : "denied", text: "why" in objection ? objection.why : "" };
}

function withLastTurn(conversation: Conversation, change: (turn: Turn) => Turn): Conversation {
  const last = conversation.turns.at(-1);
  return last ? { ...conversation, turns: conversation.turns.with(-1, change(last)) } : conversation;
}
