import { execFile } from "node:child_process";
import type { SandboxRuntimeConfig } from "@anthropic-ai/sandbox-runtime";
import type { Unavailable } from "../../../domain/ports/sandbox.ts";
import { quote } from "../../../domain/shell.ts";
import { diagnose } from "../probe.ts";
import { inTurn } from "../turns.ts";

const PACKAGE = "@anthropic-ai/sandbox-runtime";
const NEVER = new AbortController().signal;

/** Anthropic's sandbox runtime: Seatbelt on macOS, and bubblewrap on Linux. */
export interface Runtime {
  /** Calls `use` with an argument list that runs the shell text under these rules. It must be given no environment. */
  confine<T>(text: string, rules: SandboxRuntimeConfig, use: (argv: [string, ...string[]]) => Promise<T>): Promise<T>;
}

/** Loads the optional package, and tries it. */
export async function chooseRuntime(
  load = () => import("@anthropic-ai/sandbox-runtime"),
): Promise<Runtime | Unavailable> {
  const library = await load().catch((error: NodeJS.ErrnoException) => {
    if (error.code !== "ERR_MODULE_NOT_FOUND") throw error;
  });
  if (!library)
    return {
      message: `This sandbox needs the optional package ${PACKAGE}, which is not installed.`,
      cure: "Install Belay again with `--include=optional`. `--unsafe-no-sandbox` runs commands with no isolation.",
    };
  const runtime = runtimeOf(library.SandboxManager);
  const rules = {
    network: { allowedDomains: [], deniedDomains: [], allowAllUnixSockets: true },
    filesystem: { denyRead: [], allowWrite: [], denyWrite: [] },
  };
  const complaint = await runtime.confine("/bin/sh -c :", rules, attempt).catch((error: Error) => error.message);
  return complaint ? diagnoseRuntime(complaint) : runtime;
}

/**
 * The manager is never initialised: that would start proxies with one policy for the whole process. Without them it
 * allows no traffic to any other machine, and Belay brings a proxy of its own for `setup`.
 */
export function runtimeOf(manager: typeof import("@anthropic-ai/sandbox-runtime").SandboxManager): Runtime {
  return {
    async confine(text, rules, use) {
      // The configuration is global, and is read again after an await.
      const line = await inTurn(PACKAGE, NEVER, () => {
        manager.updateConfig(rules);
        return manager.wrapWithSandbox(`exec /usr/bin/env -i ${text}`, "/bin/sh");
      });
      // By `exec` the launcher stays the leader of its process group, which it must be to end it.
      const path = quote(`/usr/bin:/bin:${process.env.PATH}`);
      return use(["/bin/sh", "-c", `PATH=${path}; exec ${line}`]).finally(() => manager.cleanupAfterCommand());
    },
  };
}

export function diagnoseRuntime(complaint: string): Unavailable {
  if (process.platform === "linux") return diagnose(complaint);
  return {
    message: `The sandbox did not start. (${complaint})`,
    cure: "macOS lets no sandbox start inside another: run Belay from a plain terminal, or in a Linux virtual machine.",
  };
}

function attempt([program, ...args]: [string, ...string[]]): Promise<string | undefined> {
  return new Promise((resolve) => {
    execFile(program, args, { cwd: "/", env: {}, timeout: 60_000 }, (error, _output, complaint) =>
      resolve(error ? complaint.trim() || `it ended with ${error.code ?? error.signal}` : undefined),
    );
  });
}
