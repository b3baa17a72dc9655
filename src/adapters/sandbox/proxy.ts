import { createServer, request as forward, type Server } from "node:http";
import { connect, type Socket } from "node:net";
import { type Duplex, pipeline } from "node:stream";
import { type Address, addressOf, isListed } from "./hosts.ts";

const MAX_TROUBLES = 20;

interface Proxy {
  /** Not yet listening. */
  readonly server: Server;
  /** For the person: each host that was refused or did not answer. */
  troubles(): string[];
}

/** `localhost` may stand for two addresses, of which a server has taken one. */
export function dial({ host, port }: Address): Socket {
  return connect({ host: host.replace(/^\[|\]$/g, ""), port, autoSelectFamily: true, allowHalfOpen: true });
}

export function splice(one: Duplex, other: Duplex): void {
  one.on("error", () => other.destroy()).pipe(other);
  other.on("error", () => one.destroy()).pipe(one);
  one.on("close", () => other.destroy());
}

/** An HTTP proxy that reaches the listed hosts alone. It follows no redirect, so the next host is checked afresh. */
export function packageProxy(listed: readonly Address[]): Proxy {
  const troubles = new Set<string>();
  function note(trouble: string): string {
    if (troubles.size < MAX_TROUBLES) troubles.add(trouble);
    return `${trouble}\n`;
  }
  function refusal(address: Address | undefined): string {
    if (!address) return "Belay's proxy takes an absolute http: address, or CONNECT.\n";
    const name = [80, 443].includes(address.port) ? address.host : `${address.host}:${address.port}`;
    return note(`Belay refused a connection to ${name}. If setup needs it, add it to package_hosts in your settings.`);
  }
  const failure = ({ host, port }: Address, error: NodeJS.ErrnoException): string =>
    note(`Belay could not reach the package host ${host}:${port} (${error.code ?? error.message}).`);

  const server = createServer({ requestTimeout: 0 }, (request, response) => {
    const address = addressOf(request.url ?? "");
    if (!address || !isListed(listed, address)) return void response.writeHead(403).end(refusal(address));
    const { host, pathname, search } = new URL(request.url ?? "");
    const { "proxy-connection": _, "proxy-authorization": __, ...headers } = request.headers;
    const options = { method: request.method, path: pathname + search, headers: { ...headers, host } };
    const upstream = forward({ ...options, createConnection: () => dial(address) }, (answer) => {
      response.writeHead(Math.max(answer.statusCode ?? 502, 100), answer.rawHeaders);
      pipeline(answer, response, () => {});
    });
    upstream.on("error", (error) => {
      if (response.headersSent || response.destroyed) response.destroy();
      else response.writeHead(502).end(failure(address, error));
    });
    response.on("close", () => upstream.destroy());
    request.pipe(upstream);
  });

  server.on("connect", (request, client: Duplex, head) => {
    const answer = (status: string, text: string): void =>
      void client.end(`HTTP/1.1 ${status}\r\nContent-Length: ${Buffer.byteLength(text)}\r\n\r\n${text}`);
    client.on("error", () => client.destroy());
    const address = addressOf(`http://${request.url}`);
    if (!address || !isListed(listed, address)) return answer("403 Forbidden", refusal(address));
    const upstream = dial(address);
    const fail = (error: Error): void => answer("502 Bad Gateway", failure(address, error));
    client.on("close", () => upstream.destroy());
    upstream.on("error", fail).once("connect", () => {
      client.write("HTTP/1.1 200 Connection Established\r\n\r\n");
      upstream.off("error", fail).write(head);
      splice(client, upstream);
    });
  });
  return { server, troubles: () => [...troubles] };
}
