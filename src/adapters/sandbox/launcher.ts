import type { BackgroundService } from "../../domain/policy.ts";
import { quote } from "../../domain/shell.ts";
import type { ResourceLimits } from "./limits.ts";

/** A two-way channel between Belay and the launcher. No command inherits it. */
export const CONTROL_FD = 3;
/** What the launcher says on it, one character each. */
export const SAYS = { waiting: "w", started: "s" } as const;
/** Named pipes in the scratch folder. Node's own pipes are sockets, on which `echo > /dev/stderr` fails. */
export const PIPES = { command: ".output", services: ".services" } as const;

const CLOSED = `${CONTROL_FD}>&- 5>&- 6>&- 7>&- 8>&-`;
const SERVICE_FILES = "/tmp/.service-files";

export interface Launch {
  readonly argv: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  readonly services: readonly BackgroundService[];
  /** As the command sees them. */
  readonly scratch: string;
  /** With none, the command has the launcher's own standard input and output. */
  readonly stdin?: string;
  readonly limits: ResourceLimits;
  readonly isolated: boolean;
  /** The sandbox has a private `/tmp` that an earlier command has used too. */
  readonly hasLastingTmp: boolean;
}

/**
 * The shell script that starts the services and then the command. It runs nothing until Belay answers: bubblewrap
 * outlives a parent that dies in its first milliseconds, but then finds this channel closed.
 */
export function launcherScript(launch: Launch): string {
  const { argv, env, services, scratch, stdin, limits, isolated, hasLastingTmp } = launch;
  const starts = services.flatMap(awaited);
  const [output, log] = [PIPES.command, PIPES.services].map((name) => quote(`${scratch}/${name}`));
  const variables = Object.entries(env).map(([name, value]) => `export ${quote(`${name}=${value}`)}`);
  // The shell would drop the byte, and so run another command than the one that was allowed.
  const command = argv.some((word) => word.includes("\0"))
    ? "echo 'A command cannot hold a NUL character.'; exit 126"
    : `exec ${argv.map(quote).join(" ")}`;
  return [
    `PATH=/usr/bin:/bin:${quote(env.PATH ?? "")}`,
    "exec 7<&0 8>&1 </dev/null >/dev/null",
    `mkfifo ${output} ${log} && exec 5<>${output} 6<>${log} || exit`,
    `printf ${SAYS.waiting} >&${CONTROL_FD} && read -r _ <&${CONTROL_FD} || exit`,
    // With no namespace to end with Belay, the process group ends when the channel closes.
    ...(isolated ? [] : [`(read -r _ <&${CONTROL_FD}; kill -s KILL -- "-$$") >/dev/null 2>&1 5>&- 6>&- 7>&- 8>&- &`]),
    `{ ${backstops(limits, isolated).join("; ")}; } 2>/dev/null`,
    "exec >&6 2>&6",
    ...variables,
    ...(hasLastingTmp && starts.length > 0 ? withFreshData(starts) : starts),
    "exec >&5 2>&5",
    `printf ${SAYS.started} >&${CONTROL_FD}`,
    `(${command}) ${stdin === undefined ? "<&7 >&8" : `<${quote(stdin)}`} ${CLOSED}`,
    "exit $?\n",
  ].join("\n");
}

/**
 * What the kernel enforces between two looks of the watchdog. They lie above the limits, so that the watchdog comes
 * first and can name the cause. The one on memory is soft: address sanitizers reserve terabytes, and must lift it.
 */
function backstops(limits: ResourceLimits, isolated: boolean): string[] {
  if (!isolated) return ["ulimit -c 0"];
  return [
    "ulimit -c 0",
    `ulimit -S -d ${(2 * limits.memoryBytes) / 1024 + 2 ** 21}`,
    `ulimit -f ${limits.diskBytes / 512 + 1}`,
    // bash and dash spell it differently.
    `ulimit -u ${2 * limits.threads} || ulimit -p ${2 * limits.threads}`,
  ];
}

/**
 * Services start anew for each command, and `initdb /tmp/db` fails if its folder exists. So what they made in `/tmp`
 * while they started is listed, and removed before they start again. The agent's own files stay.
 */
function withFreshData(starts: readonly string[]): string[] {
  const system = "PATH=/usr/bin:/bin";
  return [
    `: >>${SERVICE_FILES}`,
    `while IFS= read -r name; do ${system} rm -rf "/tmp/\${name:?}"; done <${SERVICE_FILES}`,
    `earlier=$(${system} ls -A /tmp)`,
    `list_new() { ${system} ls -A /tmp | ${system} grep -vxF -e "$earlier" >${SERVICE_FILES}; }`,
    "trap list_new EXIT",
    ...starts,
    "trap - EXIT; list_new",
  ];
}

/** A `start` that exits 0 has left a daemon behind; one that fails ends the wait at once. */
function awaited({ start, ready }: BackgroundService): string[] {
  return [
    `printf 'Starting the service: %s\\n' ${quote(start)}`,
    `/bin/sh -c ${quote(start)} ${CLOSED} &`,
    "service=$! said=",
    `until answer=$(exec 2>&1 ${CLOSED}; exec /bin/sh -c ${quote(ready)}); do`,
    `  [ "$answer" = "$said" ] || printf 'Not ready: %s\\n' "$answer"`,
    "  said=$answer",
    '  if [ -n "$service" ] && ! kill -0 "$service" 2>/dev/null; then',
    '    wait "$service" || { echo "The service exited with code $?."; exit 1; }',
    "    service=",
    "  fi",
    "  PATH=/usr/bin:/bin:$PATH sleep 0.05",
    "done",
  ];
}
