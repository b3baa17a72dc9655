import type { CommandResult, Unavailable } from "../../domain/ports/sandbox.ts";
import { chooseBubblewrap, diagnose } from "./bwrap-detection.ts";
import { backendOf, type SandboxOptions } from "./host-info.ts";
import type { SandboxJob } from "./job.ts";
import type { StartFailure } from "./process.ts";
import { runInBubblewrap } from "./run-bubblewrap.ts";
import { chooseRuntime, diagnoseRuntime } from "./runtime/library.ts";
import { runInSandboxRuntime } from "./runtime/run.ts";
import { runUnsafe } from "./unsafe.ts";

/** A backend is a way to run jobs that is known to work on this machine. */
interface Backend {
  run(job: SandboxJob, signal: AbortSignal): Promise<CommandResult | StartFailure>;
  diagnose(errorText: string): Unavailable;
}

export async function chooseBackend(options: SandboxOptions): Promise<Backend | Unavailable> {
  switch (backendOf(options)) {
    case "none":
      return { run: runUnsafe, diagnose };
    case "bubblewrap": {
      const bwrap = await chooseBubblewrap(options);
      return "message" in bwrap ? bwrap : { run: (job, signal) => runInBubblewrap(job, bwrap, signal), diagnose };
    }
    case "sandbox-runtime": {
      const runtime = await chooseRuntime();
      if ("message" in runtime) return runtime;
      return { run: (job, signal) => runInSandboxRuntime(job, runtime, signal), diagnose: diagnoseRuntime };
    }
  }
}
