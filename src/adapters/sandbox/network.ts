import { existsSync, realpathSync } from "node:fs";
import type { Server } from "node:net";
import { isAbsolute } from "node:path";
import type { Settings } from "../../domain/settings.ts";
import type { Mount } from "./bwrap.ts";
import { packageEnv } from "./grants.ts";
import { isLoopback, packageHosts } from "./host-allowlist.ts";
import { packageProxy } from "./proxy.ts";
import { forwarder } from "./relay.ts";

/** Describes what a command can connect to, and the settings that tell its tools so. */
export interface Network {
  /** The keys are ports on the sandbox's loopback interface. */
  readonly servers: ReadonlyMap<number, Server>;
  readonly env: Readonly<Record<string, string>>;
  readonly mounts: readonly Mount[];
  /** Maven has no environment variable for a proxy or for offline mode. */
  readonly mavenSettings: string;
  proxyErrors(): string[];
}

const PROXY_PORT = 3128;
const SCHEMES = ["http", "https"];
const CERTIFICATE_VARIABLES = [
  ...["SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "PIP_CERT"],
  ...["CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "CARGO_HTTP_CAINFO"],
];
const SYSTEM_BUNDLES = ["/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem"];

/** Tells tools to use the packages that they have, or at least to fail quickly. */
export function offline(forwardedPort: number | undefined): Network {
  return {
    servers: new Map(forwardedPort ? [[forwardedPort, forwarder(forwardedPort)]] : []),
    env: {
      GOPROXY: "off",
      CARGO_NET_OFFLINE: "true",
      UV_OFFLINE: "1",
      PIP_RETRIES: "0",
      npm_config_fetch_retries: "0",
      // Maven would otherwise ignore packages that the user fetched through a mirror not configured here.
      MAVEN_OPTS: "-Daether.enhancedLocalRepository.trackingFilename=_belay.repositories",
    },
    mounts: [],
    mavenSettings: "<settings><offline>true</offline></settings>\n",
    proxyErrors: () => [],
  };
}

/** Lets `setup` reach the package hosts through a proxy. */
export function online(settings: Settings, hostEnv: NodeJS.ProcessEnv, proxyPort: number = PROXY_PORT): Network {
  const hosts = packageHosts(settings.package_hosts);
  const proxy = packageProxy(hosts);
  // Go and others never use a proxy for loopback, so a local registry is also forwarded at its own port.
  const local = hosts.filter(({ host, port }) => isLoopback(host) && port >= 1024);
  const servers = new Map(local.map(({ host, port }) => [port, forwarder(port, host)]));
  let port = proxyPort;
  while (servers.has(port)) port += 1;
  servers.set(port, proxy.server);

  const names = ["http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY", "YARN_HTTP_PROXY", "YARN_HTTPS_PROXY"];
  const certificates = certificatesOf({ ...hostEnv, ...settings.package_env });
  return {
    servers,
    env: {
      ...Object.fromEntries(names.map((name) => [name, `http://127.0.0.1:${port}`])),
      GRADLE_OPTS: SCHEMES.map((scheme) => `-D${scheme}.proxyHost=127.0.0.1 -D${scheme}.proxyPort=${port}`).join(" "),
      NODE_USE_ENV_PROXY: "1",
      npm_config_audit: "false",
      npm_config_fund: "false",
      ...packageEnv(settings),
      ...Object.fromEntries(certificates.map(({ name, target }) => [name, target])),
    },
    mounts: certificates.map(({ source, target }) => ({ kind: "read", source, target })),
    mavenSettings: mavenOnline(port, settings.package_env.MAVEN_MIRROR_URL),
    proxyErrors: proxy.proxyErrors,
  };
}

function mavenOnline(port: number, mirror: string | undefined): string {
  const proxies = SCHEMES.map(
    (scheme) =>
      `<proxy><id>${scheme}</id><protocol>${scheme}</protocol><host>127.0.0.1</host><port>${port}</port></proxy>`,
  );
  const mirrors = mirror
    ? `<mirror><id>mirror</id><mirrorOf>*</mirrorOf><url><![CDATA[${mirror}]]></url></mirror>`
    : "";
  return `<settings><proxies>${proxies.join("")}</proxies><mirrors>${mirrors}</mirrors></settings>\n`;
}

/** Node and pip bundle their own certificate authorities, which lack any that a company added to the system. */
function certificatesOf(env: NodeJS.ProcessEnv): { name: string; source: string; target: string }[] {
  return CERTIFICATE_VARIABLES.flatMap((name) => {
    const file = [env[name], env.SSL_CERT_FILE, ...SYSTEM_BUNDLES].find((at) => at && isAbsolute(at) && existsSync(at));
    return file ? [{ name, source: realpathSync(file), target: `/run/belay/certificates/${name}.pem` }] : [];
  });
}
