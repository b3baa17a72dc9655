import type { CommandResult, Unavailable } from "../../domain/ports/sandbox.ts";
import { backendOf, type SandboxOptions } from "./host-info.ts";
import { runIsolated } from "./isolated.ts";
import type { SandboxJob } from "./job.ts";
import { chooseBubblewrap, diagnose } from "./probe.ts";
import type { StartFailure } from "./process.ts";
import { chooseRuntime, diagnoseRuntime } from "./runtime/library.ts";
import { runConfined } from "./runtime/run.ts";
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
      return "message" in bwrap ? bwrap : { run: (job, signal) => runIsolated(job, bwrap, signal), diagnose };
    }
    case "sandbox-runtime": {
      const runtime = await chooseRuntime();
      if ("message" in runtime) return runtime;
      return { run: (job, signal) => runConfined(job, runtime, signal), diagnose: diagnoseRuntime };
    }
  }
}
