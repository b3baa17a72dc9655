import { createServer } from "node:net";
import { join } from "node:path";
import type { BackgroundService } from "../../domain/policy.ts";
import type { CommandResult } from "../../domain/ports/sandbox.ts";
import type { SandboxJob } from "./job.ts";
import { type Network, offline, online } from "./network.ts";
import type { StartFailure } from "./process.ts";
import { openRelay, type RelayPaths, serveOnHost } from "./relay.ts";

const SERVED_PORT = 23_529;

interface JobNetwork {
  readonly network: Network;
  /** The command's `serve` handler is reached at this loopback port. */
  readonly served?: number;
  readonly services: readonly BackgroundService[];
}

/** On macOS a command shares the host's loopback, so Belay's servers listen there, each at a free port. */
export async function networkOnHost({ options, command, setupHome, defer }: SandboxJob): Promise<JobNetwork> {
  const served = command.serve && (await serveOnHost(command.serve, defer));
  if (!setupHome) return { network: offline(undefined), served, services: [] };
  const port = await serveOnHost((client) => network.servers.get(port)?.emit("connection", client), defer);
  const network: Network = online(options.settings, options.env, port);
  return { network, served, services: [] };
}

/** On Linux a command has its own loopback interface, so Belay's servers are relayed into it. */
export async function networkByRelay(
  { options, hostInfo, command, setupHome, work, defer }: SandboxJob,
  inside: RelayPaths,
): Promise<JobNetwork> {
  const network = setupHome ? online(options.settings, options.env) : offline(hostInfo.grants.port);
  const servers = new Map(network.servers);
  const served = servers.has(SERVED_PORT) ? SERVED_PORT + 1 : SERVED_PORT;
  if (command.serve) servers.set(served, createServer(command.serve));
  const control = join(work, "control");
  return { network, served, services: servers.size > 0 ? [await openRelay(servers, control, defer, inside)] : [] };
}

/** Appends the hosts that the proxy refused or could not reach to the output. */
export function withProxyErrors(result: CommandResult | StartFailure, network: Network): CommandResult | StartFailure {
  const proxyErrors = network.proxyErrors();
  if ("errorText" in result || proxyErrors.length === 0) return result;
  return { ...result, output: [result.output.trimEnd(), ...proxyErrors, ""].join("\n") };
}
