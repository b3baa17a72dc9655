import { createServer, request as forward, type Server } from "node:http";
import { connect, type Socket } from "node:net";
import { type Duplex, pipeline } from "node:stream";
import { type Address, addressOf, isListed } from "./host-allowlist.ts";

const MAX_ERRORS = 20;

interface Proxy {
  /** The server is not listening yet. */
  readonly server: Server;
  /** Returns a message for each host that was refused or did not answer. */
  proxyErrors(): string[];
}

/** `localhost` may resolve to two addresses while the server listens on only one, so both are tried. */
export function dial({ host, port }: Address): Socket {
  return connect({ host: host.replace(/^\[|\]$/g, ""), port, autoSelectFamily: true, allowHalfOpen: true });
}

export function splice(one: Duplex, other: Duplex): void {
  one.on("error", () => other.destroy()).pipe(other);
  other.on("error", () => one.destroy()).pipe(one);
  one.on("close", () => other.destroy());
}

/** This HTTP proxy reaches only the listed hosts. It follows no redirect, so each new host is checked too. */
export function packageProxy(listed: readonly Address[]): Proxy {
  const proxyErrors = new Set<string>();
  function note(message: string): string {
    if (proxyErrors.size < MAX_ERRORS) proxyErrors.add(message);
    return `${message}\n`;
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
  return { server, proxyErrors: () => [...proxyErrors] };
}
