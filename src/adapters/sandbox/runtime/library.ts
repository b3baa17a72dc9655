import type { SandboxRuntimeConfig } from "@anthropic-ai/sandbox-runtime";
import type { Unavailable } from "../../../domain/ports/sandbox.ts";
import { quote } from "../../../domain/shell-quote.ts";
import { diagnose, failureOf } from "../bwrap-detection.ts";
import { withLock } from "../locks.ts";

const PACKAGE = "@anthropic-ai/sandbox-runtime";
const NEVER = new AbortController().signal;

/** Wraps Anthropic's sandbox runtime, which uses Seatbelt on macOS and bubblewrap on Linux. */
export interface Runtime {
  /** Calls `use` with arguments that run the shell text under the rules. Spawn them with an empty environment. */
  confine<T>(text: string, rules: SandboxRuntimeConfig, use: (argv: [string, ...string[]]) => Promise<T>): Promise<T>;
}

export async function chooseRuntime(
  load = () => import("@anthropic-ai/sandbox-runtime"),
): Promise<Runtime | Unavailable> {
  const library = await load().catch((error: NodeJS.ErrnoException) => {
    if (error.code !== "ERR_MODULE_NOT_FOUND") throw error;
  });
  if (!library)
    return {
      message: `This sandbox needs the optional package ${PACKAGE}, which is not installed.`,
      next: "Install Belay again with `--include=optional`. `--unsafe-no-sandbox` runs commands with no isolation.",
    };
  const runtime = runtimeOf(library.SandboxManager);
  const rules = {
    network: { allowedDomains: [], deniedDomains: [], allowAllUnixSockets: true },
    filesystem: { denyRead: [], allowWrite: [], denyWrite: [] },
  };
  const trial = runtime.confine("/bin/sh -c :", rules, (argv) => failureOf(argv, "/"));
  const errorText = await trial.catch((error: Error) => error.message);
  return errorText ? diagnoseRuntime(errorText) : runtime;
}

/**
 * The manager is never initialised, since that would start proxies with one policy for the whole process. Without them
 * it blocks all traffic to other machines, and Belay provides its own proxy for `setup`.
 */
export function runtimeOf(manager: typeof import("@anthropic-ai/sandbox-runtime").SandboxManager): Runtime {
  return {
    async confine(text, rules, use) {
      // The configuration is global, and is read again after an await.
      const line = await withLock(PACKAGE, NEVER, () => {
        manager.updateConfig(rules);
        return manager.wrapWithSandbox(`exec /usr/bin/env -i ${text}`, "/bin/sh");
      });
      // `exec` keeps the launcher the leader of its process group, which it must be to kill the group.
      const path = quote(`/usr/bin:/bin:${process.env.PATH}`);
      return use(["/bin/sh", "-c", `PATH=${path}; exec ${line}`]).finally(() => manager.cleanupAfterCommand());
    },
  };
}

export function diagnoseRuntime(errorText: string): Unavailable {
  if (process.platform === "linux") return diagnose(errorText);
  return {
    message: `The sandbox did not start. (${errorText})`,
    next: "macOS lets no sandbox start inside another: run Belay from a plain terminal, or in a Linux virtual machine.",
  };
}
