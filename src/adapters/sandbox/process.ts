import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, constants, openSync, readFileSync } from "node:fs";
import { Socket } from "node:net";
import { join } from "node:path";
import type { Duplex } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import type { Command, CommandResult, End } from "../../domain/ports/sandbox.ts";
import { entriesOf, readIfThere } from "./folders.ts";
import { CONTROL_FD, PIPES, SAYS } from "./launcher.ts";
import type { ResourceLimits } from "./limits.ts";
import { OutputBuffer, readReports } from "./output.ts";
import type { Watchdog } from "./watchdog.ts";

/** With no sandbox, a process that left the group can hold the output open for ever. */
const DRAIN_MS = 1000;
const KILLED = 137;
/** The descriptor of `infoFile`. */
export const INFO_FD = 4;
const CLOSE_ON_EXEC = 0o2000000;

let inherited: readonly number[] | undefined;

interface Start {
  /** Ends in the launcher. */
  readonly argv: readonly [string, ...string[]];
  readonly cwd: string;
  readonly scratch: string;
  readonly limits: ResourceLimits;
  readonly command?: Pick<Command, "converse" | "onOutput">;
  /** For a sandbox: a file for bubblewrap to name its first process in, and a watchdog for that process. */
  readonly isolation?: { readonly infoFile: string; watch(pid: number, stop: (end: End) => void): Watchdog };
}

/** The launcher never came up. */
export interface FalseStart {
  readonly complaint: string;
}

/** Runs a launcher to its end. However this returns or rejects, all that it started is dead. */
export async function supervise(start: Start, signal: AbortSignal): Promise<CommandResult | FalseStart> {
  signal.throwIfAborted();
  const { scratch, limits, isolation } = start;
  const began = performance.now();
  const child = launch(start);
  if (child.pid === undefined) return { complaint: String((await once(child, "error"))[0]) };
  const group = -child.pid;
  const control = child.stdio[CONTROL_FD] as Duplex;
  const complaint = new OutputBuffer(4096);
  const outputs = {
    command: new OutputBuffer(limits.keptOutputBytes),
    services: new OutputBuffer(limits.keptOutputBytes),
  };
  const pipes: Socket[] = [];
  const drained: Promise<unknown>[] = [];
  let phase = "mounting" as "mounting" | "services" | "command";
  let [victim, exited] = [group, false];
  let end: End | undefined;
  let watchdog: Watchdog | undefined;
  let failure: unknown;

  function stop(why?: End): void {
    end ??= why;
    if (!exited) kill(victim);
    control.destroy();
  }

  function release(): void {
    for (const name of ["command", "services"] as const) {
      const fd = openSync(join(scratch, PIPES[name]), constants.O_RDONLY | constants.O_NONBLOCK);
      const pipe = new Socket({ fd, writable: false }).on("data", (chunk) => {
        outputs[name].add(chunk);
        if (name === "command") start.command?.onOutput?.(chunk);
        if (outputs[name].bytes > limits.outputBytes) stop("output");
      });
      pipes.push(pipe);
      drained.push(once(pipe, "close").catch(() => {}));
    }
    if (isolation) {
      const first = Number(JSON.parse(readFileSync(isolation.infoFile, "utf8"))["child-pid"]);
      if (!(first > 1)) throw new Error("bubblewrap named no process");
      victim = first;
      watchdog = isolation.watch(first, stop);
    }
    phase = "services";
    control.write("\n");
  }

  const abort = (): void => stop();
  signal.addEventListener("abort", abort);
  const timers = [
    setTimeout(() => phase === "services" && stop("service"), limits.serviceTimeoutMs),
    setTimeout(() => stop("timeout"), limits.timeoutMs),
  ];
  if (child.stdin && child.stdout) start.command?.converse?.(child.stdin, child.stdout);
  child.stderr?.on("data", (chunk) => complaint.add(chunk));
  child.once("exit", () => {
    exited = true;
    for (const timer of timers) clearTimeout(timer);
    if (!isolation) kill(group);
  });
  control.on("error", abort).on("data", (said: Buffer) => {
    try {
      if (phase === "mounting") release();
      else if (said.includes(SAYS.started)) phase = "command";
    } catch (error) {
      failure = error;
      stop();
    }
  });

  const [code] = await once(child, "close");
  const durationMs = Math.round(performance.now() - began);
  signal.removeEventListener("abort", abort);
  await Promise.race([Promise.all(drained), sleep(DRAIN_MS, undefined, { ref: false })]);
  for (const pipe of pipes) pipe.destroy();
  const lastLook = await watchdog?.finish();
  signal.throwIfAborted();
  if (failure) throw failure;
  if (phase === "mounting" && !end) return { complaint: complaint.text().trim() };
  end ??= lastLook ?? (phase === "services" ? "service" : "exited");
  const output = outputs[end === "service" ? "services" : "command"].text();
  return { end, exitCode: code ?? KILLED, output, durationMs, reports: readReports(scratch) };
}

/**
 * With no environment, since the sandbox could read bubblewrap's own. The information goes to a file: were it a pipe
 * and Belay dead, bubblewrap would die of writing to it and leave its child waiting.
 */
function launch({ argv: [program, ...args], cwd, isolation, command }: Start): ChildProcess {
  const [info, nothing] = [openSync(isolation?.infoFile ?? "/dev/null", "w"), openSync("/dev/null", "r")];
  const conversation = command?.converse ? "pipe" : "ignore";
  const stdio: ("ignore" | "pipe" | number)[] = [conversation, conversation, "pipe", "pipe", info];
  inherited ??= inheritedDescriptors();
  for (const fd of inherited) while (stdio.length <= fd) stdio.push(stdio.length === fd ? nothing : "ignore");
  try {
    return spawn(program, args, { cwd, env: {}, detached: true, stdio });
  } finally {
    closeSync(info);
    closeSync(nothing);
  }
}

/** A file that Belay's own parent left open would pass through Node and bubblewrap, so `launch` covers each. */
function inheritedDescriptors(): number[] {
  const staysOpen = (fd: number): boolean => {
    const flags = /^flags:\s*(\d+)/m.exec(readIfThere(`/proc/self/fdinfo/${fd}`))?.[1];
    return flags !== undefined && (Number.parseInt(flags, 8) & CLOSE_ON_EXEC) === 0;
  };
  const open = entriesOf("/proc/self/fdinfo").map(({ name }) => Number(name));
  return open.filter(staysOpen).toSorted((a, b) => a - b);
}

function kill(pid: number): void {
  try {
    process.kill(pid, "SIGKILL");
  } catch {
    // It has just ended by itself.
  }
}
