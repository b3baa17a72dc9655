import { once } from "node:events";
import { closeSync, openSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer, type Server, type Socket } from "node:net";
import { join } from "node:path";
import type { BackgroundService } from "../../domain/policy.ts";
import { quote } from "../../domain/shell-quote.ts";
import type { Defer } from "./mount-points.ts";
import { dial, splice } from "./proxy.ts";

/** This runs inside the sandbox, and joins each loopback port to the Unix socket of that name. IPv6 may be off. */
const RELAY = `const net = require("node:net");
process.chdir(__dirname);
const listen = (port, host) => new Promise((resolve, reject) => {
  net.createServer({ allowHalfOpen: true }, (near) => {
    const far = net.connect({ path: "./" + port, allowHalfOpen: true });
    near.on("error", () => far.destroy()).pipe(far).on("error", () => near.destroy()).pipe(near);
  }).on("error", host === "::1" ? resolve : reject).listen(Number(port), host, resolve);
});
Promise.all(process.argv.slice(3).flatMap((port) => [listen(port, "127.0.0.1"), listen(port, "::1")]))
  .then(() => require("node:fs").writeFileSync(process.argv[2], ""));
`;

/** Both paths are as the command sees them. The relay creates the file `ready` once it is listening. */
export interface RelayPaths {
  readonly control: string;
  readonly ready: string;
}

/** Joins each connection to the same port of the host's loopback. */
export function forwarder(port: number, host = "localhost"): Server {
  return createServer({ allowHalfOpen: true }, (client) => splice(client, dial({ host, port })));
}

/**
 * Exposes each server at its port of the sandbox's loopback, through a Unix socket in the control folder. The sandbox
 * still has no network. Returns the service to start inside it.
 */
export async function openRelay(
  servers: ReadonlyMap<number, Server>,
  control: string,
  defer: Defer,
  inside: RelayPaths,
): Promise<BackgroundService> {
  // A socket's path is limited to 107 bytes, and the state folder's path may be longer.
  const folder = openSync(control, "r");
  defer(() => closeSync(folder));
  for (const [port, server] of servers) {
    closeAfterwards(server, defer);
    await once(server.listen(`/proc/self/fd/${folder}/${port}`), "listening");
  }
  writeFileSync(join(control, "relay.cjs"), RELAY);
  const words = [process.execPath, join(inside.control, "relay.cjs"), inside.ready, ...[...servers.keys()].map(String)];
  return { start: `NODE_OPTIONS= exec ${words.map(quote).join(" ")}`, ready: `test -e ${quote(inside.ready)}` };
}

/** Listens on a free port of the host's loopback, for a command that shares the host's network. */
export async function serveOnHost(serve: (client: Socket) => void, defer: Defer): Promise<number> {
  const server = createServer(serve);
  closeAfterwards(server, defer);
  await once(server.listen(0, "127.0.0.1"), "listening");
  return (server.address() as AddressInfo).port;
}

/** `close` alone would leave the connections open. */
function closeAfterwards(server: Server, defer: Defer): void {
  const clients = new Set<Socket>();
  server.on("connection", (client) => clients.add(client.once("close", () => clients.delete(client))));
  defer(() => {
    server.close();
    for (const client of clients) client.destroy();
  });
}
