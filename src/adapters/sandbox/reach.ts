import { createServer } from "node:net";
import { join } from "node:path";
import type { BackgroundService } from "../../domain/policy.ts";
import type { CommandResult } from "../../domain/ports/sandbox.ts";
import type { SandboxJob } from "./job.ts";
import { type Network, offline, online } from "./network.ts";
import type { FalseStart } from "./process.ts";
import { openRelay, type RelayPlaces, serveOnHost } from "./relay.ts";

const SERVED_PORT = 23_529;

interface Reach {
  readonly network: Network;
  /** The loopback port of the command's `serve`. */
  readonly served?: number;
  readonly services: readonly BackgroundService[];
}

/** On macOS a command shares the host's loopback, so Belay's servers listen there, each at a free port. */
export async function reachOnHost({ options, command, keptHome, defer }: SandboxJob): Promise<Reach> {
  const served = command.serve && (await serveOnHost(command.serve, defer));
  if (!keptHome) return { network: offline(undefined), served, services: [] };
  const port = await serveOnHost((client) => network.servers.get(port)?.emit("connection", client), defer);
  const network: Network = online(options.settings, options.env, port);
  return { network, served, services: [] };
}

/** On Linux it has a loopback of its own. */
export async function reachByRelay(
  { options, hostInfo, command, keptHome, work, defer }: SandboxJob,
  inside: RelayPlaces,
): Promise<Reach> {
  const network = keptHome ? online(options.settings, options.env) : offline(hostInfo.grants.port);
  const servers = new Map(network.servers);
  const served = servers.has(SERVED_PORT) ? SERVED_PORT + 1 : SERVED_PORT;
  if (command.serve) servers.set(served, createServer(command.serve));
  const control = join(work, "control");
  return { network, served, services: servers.size > 0 ? [await openRelay(servers, control, defer, inside)] : [] };
}

/** Ends the output with the hosts that the proxy refused or could not reach. */
export function withTroubles(result: CommandResult | FalseStart, network: Network): CommandResult | FalseStart {
  const troubles = network.troubles();
  if ("complaint" in result || troubles.length === 0) return result;
  return { ...result, output: [result.output.trimEnd(), ...troubles, ""].join("\n") };
}
