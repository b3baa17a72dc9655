import type { Client } from "@modelcontextprotocol/sdk/client/index.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import type { McpServer } from "../../domain/bindings.ts";
import { BelayError } from "../../domain/error.ts";
import type { ToolServers } from "../../domain/ports/host.ts";
import { settingsFile } from "../files/settings.ts";

const MAX_PAGES = 100;
const MAX_STDERR_CHARS = 500;
/** These JSON-RPC codes mean that the tool did not run: invalid request, unknown method, bad parameters. */
const REJECTED_CODES = [-32600, -32601, -32602];

/** Each server starts, in `cwd`, when it is first needed. */
export function openServers(
  servers: Readonly<Record<string, McpServer>>,
  { cwd, env }: { readonly cwd: string; readonly env: NodeJS.ProcessEnv },
): ToolServers & { close(): Promise<void> } {
  const clients = new Map<string, Promise<Client>>();
  const unusable = (message: string): BelayError =>
    new BelayError("blocked", "mcp_unavailable", message, `Check mcp_servers in ${settingsFile(env)}.`);

  async function connect(name: string, signal: AbortSignal): Promise<Client> {
    const server = Object.hasOwn(servers, name) ? servers[name] : undefined;
    if (!server) throw unusable(`Your settings have no MCP server "${name}".`);
    const { Client } = await import("@modelcontextprotocol/sdk/client/index.js");
    const client = new Client({ name: "belay", version: "1" });
    client.onclose = () => clients.delete(name);
    let stderrTail = "";
    const keepStderr = (chunk: Buffer): void => {
      stderrTail = (stderrTail + chunk).slice(-MAX_STDERR_CHARS);
    };
    await client.connect(await transportTo(server, cwd, env, keepStderr), { signal }).catch((error: Error) => {
      throw unusable(`The MCP server ${name} cannot be reached: ${error.message}\n${stderrTail}`.trim());
    });
    return client;
  }

  function clientOf(name: string, signal: AbortSignal): Promise<Client> {
    const client = clients.get(name) ?? connect(name, signal);
    clients.set(name, client);
    return client;
  }

  return {
    async describe(server, tool, signal) {
      const [client, names] = [await clientOf(server, signal), [] as string[]];
      let cursor: string | undefined;
      for (let page = 0; page === 0 || (cursor && page < MAX_PAGES); page++) {
        const { tools, nextCursor } = await client.listTools({ cursor }, { signal }).catch((error: Error) => {
          throw unusable(`The MCP server ${server} does not list its tools: ${error.message}`);
        });
        const found = tools.find(({ name }) => name === tool);
        if (found) return { description: found.description ?? "", schema: found.inputSchema };
        names.push(...tools.map(({ name }) => name));
        cursor = nextCursor;
      }
      throw unusable(`The MCP server ${server} has no tool "${tool}". It has ${names.slice(0, 50).join(", ")}.`);
    },

    async call({ server, tool, args, key, timeoutMs: timeout }, signal) {
      const client = await clientOf(server, signal);
      try {
        const request = { name: tool, arguments: args, _meta: { "belay/idempotency-key": key } };
        const { content, isError } = await client.callTool(request, undefined, { signal, timeout });
        const texts = (content as { type: string; text?: string }[]).map(({ type, text }) => text ?? `[${type}]`);
        return { status: isError ? "error" : "ok", text: texts.join("\n") };
      } catch (error) {
        signal.throwIfAborted();
        const { code = 0, message } = error as Error & { code?: number };
        // The SDK also uses these codes when the tool did run but its reply violates the output schema.
        const isRefused = REJECTED_CODES.includes(code) && !/structured content/i.test(message);
        return { status: isRefused ? "error" : "unknown", text: message };
      }
    },

    async close() {
      await Promise.allSettled([...clients.values()].map(async (client) => (await client).close()));
    },
  };
}

async function transportTo(
  server: McpServer,
  cwd: string,
  env: NodeJS.ProcessEnv,
  onStderr: (chunk: Buffer) => void,
): Promise<Transport> {
  if ("url" in server) {
    const { StreamableHTTPClientTransport } = await import("@modelcontextprotocol/sdk/client/streamableHttp.js");
    const headers = server.key_variable ? { authorization: `Bearer ${env[server.key_variable]}` } : undefined;
    return new StreamableHTTPClientTransport(new URL(server.url), { requestInit: { headers } });
  }
  const { StdioClientTransport } = await import("@modelcontextprotocol/sdk/client/stdio.js");
  const { command, args, variables } = server;
  const given = ["PATH", "HOME", ...variables].flatMap((name) => (env[name] ? [[name, env[name]]] : []));
  const transport = new StdioClientTransport({ command, args, cwd, env: Object.fromEntries(given), stderr: "pipe" });
  transport.stderr?.on("data", onStderr);
  return transport;
}
