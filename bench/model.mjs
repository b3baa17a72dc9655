import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

/** Serves a scripted model on the loopback. `reply(messages)` returns the name and the arguments of a tool call. */
export async function scriptedModel(reply) {
  const server = createServer(async (request, response) => {
    const body = await json(request).catch(() => undefined);
    if (!body?.messages) return response.writeHead(404).end();
    const [name, args] = reply(body.messages);
    const call = { id: "call", type: "function", function: { name, arguments: JSON.stringify(args) } };
    const message = { role: "assistant", tool_calls: [call] };
    response.writeHead(200, { "content-type": "application/json" });
    response.end(JSON.stringify({ choices: [{ index: 0, message, finish_reason: "tool_calls" }] }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  server.unref();
  return { model: "local/scripted", baseUrl: `http://127.0.0.1:${server.address().port}/v1` };
}

/** Returns the position in the script. An interrupted command does not count, so the model asks for it again. */
export function positionIn(messages) {
  return messages.filter(({ role, content }) => role === "tool" && !content.startsWith("unknown")).length;
}
