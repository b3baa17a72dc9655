import type { Duplex, Readable, Writable } from "node:stream";
import type { BackgroundService, SandboxPolicy } from "../policy.ts";

/** Stands for the command's scratch folder in its `argv`, its `env` and the text of its `files`. */
export const SCRATCH = "@BELAY_SCRATCH@";
/** Stands, in the same places, for the HOST:PORT at which the command reaches its `serve`. */
export const SERVED = "@BELAY_SERVED@";

/** Where a command runs, and with what around it. The same for every command on one tree. */
export interface CommandSetup {
  /** The copy, as a folder of the host. The command sees it at the path of the user's checkout, and starts there. */
  readonly folder: string;
  readonly policy: SandboxPolicy;
  readonly timeoutMs: number;
  /** Started clean and awaited before the command; they end with it. */
  readonly services: readonly BackgroundService[];
  /** The key of a finished `install`. Without one, the checkout's own dependency folders are lent. */
  readonly installed?: string;
  /** From `Repository.history`; the command's `git` sees it. */
  readonly gitFolder?: string;
  /**
   * A folder of the host in which the temporary folder, and a writable git directory made from `gitFolder`, last from
   * one command to the next. Without one, the first starts empty and the second is read-only.
   */
  readonly sessionFolder?: string;
  /** Keep what the command adds to shared compile caches. Only for code that the user already trusts: the base. */
  readonly warmsCaches?: boolean;
}

export interface Command extends CommandSetup {
  readonly argv: readonly string[];
  /** Laid over `policy.env`. */
  readonly env?: Readonly<Record<string, string>>;
  readonly stdin?: string;
  /** Written to the scratch folder first. Those under `bin/` are executable, and that folder leads the PATH. */
  readonly files?: Readonly<Record<string, string>>;
  /** Of output; the start and the end are kept. */
  readonly maxOutputBytes?: number;
  /** More programs of the host that it may run, each shown with its installation. By absolute path. */
  readonly programs?: readonly string[];
  /** Takes each connection that the command makes to `SERVED`. */
  serve?(connection: Duplex): void;
  /** Takes its standard input and output, in place of `stdin`. The result's `output` is then standard error alone. */
  converse?(input: Writable, output: Readable): void;
  /** Gets the result's `output` as it comes. */
  onOutput?(chunk: Buffer): void;
}

/** `exited` is the only end at which the exit code means anything. `service` means that one never got ready. */
export type End = "exited" | "timeout" | "memory" | "cpu" | "processes" | "output" | "disk" | "service";

export interface CommandResult {
  readonly end: End;
  readonly exitCode: number;
  /** Standard output and error, interleaved. For the end `service`, the service's own. */
  readonly output: string;
  readonly durationMs: number;
  /** The regular files that the command left in `out/` of its scratch folder, which starts empty. */
  readonly reports: Readonly<Record<string, string>>;
}

export interface Unavailable {
  readonly message: string;
  readonly cure: string;
}

/** Runs commands for one repository. An aborted call rejects, once all that it started is dead. */
export interface Sandbox {
  /** False only under `--unsafe-no-sandbox`. */
  readonly isolates: boolean;
  probe(): Promise<Unavailable | undefined>;
  /** Changes when the toolchains, lent dependency folders or settings that a command would see change. */
  fingerprint(): Promise<string>;
  /** Calls that would share a forwarded port, or one copy, wait their turn here. */
  run(command: Command, signal: AbortSignal): Promise<CommandResult>;

  isInstalled(key: string): Promise<boolean>;
  /**
   * Runs a command that can reach the user's package hosts and nothing else. If it exits 0, whatever it added to the
   * copy or to its home folder is kept under `key`. Files that the copy already had stay in the copy.
   */
  install(key: string, command: Command, signal: AbortSignal): Promise<CommandResult>;
}
