import { settingsError } from "./grants.ts";

export interface Address {
  /** The host is normalised by `URL`: lower case, Punycode, and an IPv6 address in brackets. */
  readonly host: string;
  readonly port: number;
}

const WEB_PORTS = [80, 443];
const LOOPBACK = ["localhost", "127.0.0.1", "[::1]"];

export function isLoopback(host: string): boolean {
  return LOOPBACK.includes(host);
}

/** Each entry is HOST, HOST:PORT, *.DOMAIN, or a registry's whole address as people paste it. */
export function packageHosts(entries: readonly string[]): Address[] {
  return entries.flatMap((entry) => {
    const authority = entry
      .trim()
      .replace(/^\w+:\/\//, "")
      .replace(/\/.*/, "");
    const host = URL.canParse(`http://${authority}`) ? new URL(`http://${authority}`).hostname : "*";
    if (host.replace(/^\*\./, "").includes("*"))
      throw settingsError(`The package host "${entry}" is not HOST, HOST:PORT or *.DOMAIN.`, "package_hosts");
    const port = /:(\d+)$/.exec(authority)?.[1];
    return (port ? [Number(port)] : WEB_PORTS).map((port) => ({ host, port }));
  });
}

export function isListed(listed: readonly Address[], { host, port }: Address): boolean {
  const matches = (name: string): boolean =>
    name.startsWith("*.") ? host.endsWith(name.slice(1)) : name === host || (isLoopback(name) && isLoopback(host));
  return listed.some((entry) => entry.port === port && matches(entry.host));
}

/** Parses an `http:` URL. A CONNECT request's HOST:PORT must be given that prefix first. */
export function addressOf(url: string): Address | undefined {
  if (!url.startsWith("http://") || !URL.canParse(url)) return undefined;
  const { hostname, port } = new URL(url);
  return { host: hostname, port: Number(port || 80) };
}
