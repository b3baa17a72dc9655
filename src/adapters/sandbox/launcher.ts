import type { BackgroundService } from "../../domain/policy.ts";
import { quote } from "../../domain/shell-quote.ts";
import type { ResourceLimits } from "./limits.ts";

/** Belay and the launcher talk over this descriptor. No command inherits it. */
export const CONTROL_FD = 3;
/** The launcher sends these one-character messages on `CONTROL_FD`. */
export const MESSAGES = { waiting: "w", started: "s" } as const;
/** Output uses named pipes in the scratch folder. Node's pipes are sockets, on which `echo > /dev/stderr` fails. */
export const PIPES = { command: ".output", services: ".services" } as const;

const CLOSED = `${CONTROL_FD}>&- 5>&- 6>&- 7>&- 8>&-`;
const SERVICE_FILES = "/tmp/.service-files";

export interface Launch {
  readonly argv: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  readonly services: readonly BackgroundService[];
  /** This path and the next are as the command sees them. */
  readonly scratch: string;
  /** If this is absent, the command uses the launcher's own standard input and output. */
  readonly stdin?: string;
  readonly limits: ResourceLimits;
  readonly isolated: boolean;
  /** The sandbox has a private `/tmp` that an earlier command has used too. */
  readonly hasLastingTmp: boolean;
}

/**
 * Builds the shell script that starts the services and then the command. The script first waits for Belay's answer: if
 * Belay dies in the first milliseconds, bubblewrap survives, but the script then finds the channel closed.
 */
export function launcherScript(launch: Launch): string {
  const { argv, env, services, scratch, stdin, limits, isolated, hasLastingTmp } = launch;
  const starts = services.flatMap(startService);
  const [output, log] = [PIPES.command, PIPES.services].map((name) => quote(`${scratch}/${name}`));
  const variables = Object.entries(env).map(([name, value]) => `export ${quote(`${name}=${value}`)}`);
  // The shell would drop a NUL byte, and so run a different command from the one that was allowed.
  const command = argv.some((word) => word.includes("\0"))
    ? "echo 'A command cannot hold a NUL character.'; exit 126"
    : `exec ${argv.map(quote).join(" ")}`;
  return [
    `PATH=/usr/bin:/bin:${quote(env.PATH ?? "")}`,
    "exec 7<&0 8>&1 </dev/null >/dev/null",
    `mkfifo ${output} ${log} && exec 5<>${output} 6<>${log} || exit`,
    `printf ${MESSAGES.waiting} >&${CONTROL_FD} && read -r _ <&${CONTROL_FD} || exit`,
    // Without a PID namespace nothing dies with Belay, so the process group is killed when the channel closes.
    ...(isolated ? [] : [`(read -r _ <&${CONTROL_FD}; kill -s KILL -- "-$$") >/dev/null 2>&1 5>&- 6>&- 7>&- 8>&- &`]),
    `{ ${ulimits(limits, isolated).join("; ")}; } 2>/dev/null`,
    "exec >&6 2>&6",
    ...variables,
    ...(hasLastingTmp && starts.length > 0 ? withFreshData(starts) : starts),
    "exec >&5 2>&5",
    `printf ${MESSAGES.started} >&${CONTROL_FD}`,
    `(${command}) ${stdin === undefined ? "<&7 >&8" : `<${quote(stdin)}`} ${CLOSED}`,
    "exit $?\n",
  ].join("\n");
}

/**
 * The kernel enforces these between the watchdog's polls. They are above the real limits, so that the watchdog acts
 * first and can name the cause. The memory limit is soft, because address sanitizers must raise it to terabytes.
 */
function ulimits(limits: ResourceLimits, isolated: boolean): string[] {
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
 * Services restart for each command, and `initdb /tmp/db` fails if its folder exists. So the files that they create in
 * `/tmp` while starting are recorded, and removed before the next start. The agent's own files stay.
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

/** Starts a service and waits until it is ready. A `start` that exits 0 is assumed to have left a daemon running. */
function startService({ start, ready }: BackgroundService): string[] {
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
