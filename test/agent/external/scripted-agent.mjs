// An agent that speaks ACP and follows a script: for each prompt, a list of steps. It says what became of each.
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";

const script = JSON.parse(readFileSync("script.json", "utf8"));
const waiting = new Map();
const sessionId = "only";
const said = [];
let [serial, isCancelled] = [0, false];

const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const update = (change) => send({ method: "session/update", params: { sessionId, update: change } });
const request = (method, params) =>
  new Promise((resolve) => {
    waiting.set(++serial, resolve);
    send({ id: serial, method, params: { sessionId, ...params } });
  });

async function perform({ ask, tell, read, write, exit, ...rest }) {
  if (exit) process.exit(exit);
  if (read || write) {
    const { result, error } = await request(`fs/${read ? "read" : "write"}_text_file`, {
      path: read ?? write,
      ...rest,
    });
    return error?.message ?? result.content ?? "written";
  }
  const toolCall = { toolCallId: `call${++serial}`, title: "A call", ...(ask ?? tell) };
  update({ sessionUpdate: "tool_call", ...toolCall });
  const options = ["allow_always", "allow_once", "reject_once"].map((kind) => ({ optionId: kind, name: kind, kind }));
  const choice = ask && (await request("session/request_permission", { toolCall, options })).result.outcome.optionId;
  const status = choice === "reject_once" ? "failed" : "completed";
  update({ sessionUpdate: "tool_call_update", toolCallId: toolCall.toolCallId, status });
  return choice;
}

const HANDLERS = {
  initialize: () => ({ protocolVersion: 1 }),
  "session/new": () => ({ sessionId }),
  "session/cancel"() {
    isCancelled = true;
  },
  async "session/prompt"({ prompt }) {
    isCancelled = false;
    if (said.length > 0) said.push(prompt[0].text);
    for (const step of script.shift() ?? []) if (!isCancelled) said.push(await perform(step));
    update({
      sessionUpdate: "agent_message_chunk",
      content: { type: "text", text: said.splice(0, Infinity, "").join("\n") },
    });
    return { stopReason: isCancelled ? "cancelled" : "end_turn" };
  },
};

createInterface({ input: process.stdin }).on("line", async (line) => {
  const { id, method, params, ...answer } = JSON.parse(line);
  if (!method) return waiting.get(id)(answer);
  const result = await HANDLERS[method](params);
  if (id !== undefined) send({ id, result });
});
