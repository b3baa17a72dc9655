import { type Readable, Writable } from "node:stream";
import { ReadableStream } from "node:stream/web";
import * as acp from "@agentclientprotocol/sdk";
import type { AgentTurn } from "../../domain/ports/agent.ts";
import { readText, SERVES_FILES, writeText } from "./files.ts";
import { ToolCalls } from "./tool-calls.ts";

const { agent: AGENT, client: CLIENT } = acp.methods;
const MAX_REPLY_CHARS = 8000;

/** The result is filled in as the session goes, since the agent may die at any point. */
export interface AcpSession {
  isPrompted: boolean;
  said: string;
  error?: string;
}

interface AcpConnection {
  readonly input: Writable;
  readonly output: Readable;
  readonly ownFiles?: boolean;
  onActivity(): void;
}

/** Runs one Agent Client Protocol session: sends the prompt, and then any refusals and warnings. */
export async function runSession(
  turn: AgentTurn,
  { input, output, onActivity, ownFiles }: AcpConnection,
): Promise<AcpSession> {
  const servesFiles = SERVES_FILES && !ownFiles;
  const session: AcpSession = { isPrompted: false, said: "" };
  let interrupt = (): void => {};
  const calls = new ToolCalls(turn.gate, () => interrupt());

  let writing: Promise<unknown> = Promise.resolve();

  const client = acp
    .client({ name: "belay" })
    .onNotification(CLIENT.session.update, ({ params: { update } }) => {
      onActivity();
      if (update.sessionUpdate === "tool_call") session.said = "";
      if (update.sessionUpdate === "tool_call" || update.sessionUpdate === "tool_call_update") calls.note(update);
      if (update.sessionUpdate === "agent_message_chunk" && update.content.type === "text")
        session.said = (session.said + update.content.text).slice(-MAX_REPLY_CHARS);
    })
    .onRequest(CLIENT.session.requestPermission, async ({ params: { toolCall, options } }) => {
      onActivity();
      // opencode also sends each edit as a file write, without waiting. A late write would undo the next edit.
      await writing;
      // "allow_always" is never chosen, since the agent would stop asking.
      const kind = (await calls.permit(toolCall)) ? "allow_once" : "reject_once";
      const option = options.find((each) => each.kind === kind);
      return { outcome: option ? { outcome: "selected", optionId: option.optionId } : { outcome: "cancelled" } };
    })
    .onRequest(CLIENT.fs.readTextFile, async ({ params: { path, line, limit } }) => {
      const text = await serveFile(turn, "read_file", path, (real) => readText(turn.folder, real));
      const from = Math.max((line ?? 1) - 1, 0);
      const lines = text.split(/(?<=\n)/).slice(from, limit == null ? undefined : from + limit);
      return { content: lines.join("") };
    })
    .onRequest(CLIENT.fs.writeTextFile, async ({ params: { path, content } }) => {
      const write = (real: string): Promise<string> => writeText(turn.folder, real, content).then(() => "");
      const written = writing.then(() => serveFile(turn, "write_file", path, write));
      writing = written.catch(() => {});
      await written;
      return {};
    });

  try {
    const stream = acp.ndJsonStream(Writable.toWeb(input), ReadableStream.from(output));
    await client.connectWith(stream, async (agent) => {
      const { protocolVersion } = await agent.request(AGENT.initialize, {
        protocolVersion: acp.PROTOCOL_VERSION,
        clientCapabilities: { fs: { readTextFile: servesFiles, writeTextFile: servesFiles } },
      });
      if (protocolVersion !== acp.PROTOCOL_VERSION) throw new Error(`It speaks version ${protocolVersion} of ACP.`);
      const { sessionId } = await agent.request(AGENT.session.new, { cwd: turn.root, mcpServers: [] });
      interrupt = () => void agent.notify(AGENT.session.cancel, { sessionId }).catch(() => {});
      session.isPrompted = true;
      // This loop is bounded: there is at most one warning, and five denied turns in a row stop the agent.
      for (let text = turn.prompt; text !== ""; text = calls.notices.splice(0).join("\n\n"))
        await agent.request(AGENT.session.prompt, { sessionId, prompt: [{ type: "text", text }] });
    });
  } catch (error) {
    const { message, data } = error as acp.RequestError;
    session.error = [message, data && JSON.stringify(data)].filter(Boolean).join(" ");
  }
  await Promise.all([calls.close(), writing]);
  return session;
}

async function serveFile(
  turn: AgentTurn,
  tool: string,
  path: string,
  work: (real: string) => Promise<string>,
): Promise<string> {
  let result: string | acp.RequestError = new acp.RequestError(-32603, "The run has stopped.");
  const action = { how: "file", tool, title: path, paths: [path], args: "{}" } as const;
  const { refusal } = await turn.gate.use(action, async (real) => {
    result = await work(real).catch(({ code, message }: NodeJS.ErrnoException) =>
      code === "ENOENT" ? acp.RequestError.resourceNotFound(path) : new acp.RequestError(-32603, code ?? message),
    );
    return typeof result === "string" ? { failed: false, text: "" } : { failed: true, text: result.message };
  });
  if (refusal) throw new acp.RequestError(-32603, refusal);
  if (typeof result === "string") return result;
  throw result;
}
