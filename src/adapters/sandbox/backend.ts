import type { CommandResult, Unavailable } from "../../domain/ports/sandbox.ts";
import { backendOf, type SandboxOptions } from "./host-info.ts";
import { runIsolated } from "./isolated.ts";
import type { SandboxJob } from "./job.ts";
import { chooseBubblewrap, diagnose } from "./probe.ts";
import type { FalseStart } from "./process.ts";
import { chooseRuntime, diagnoseRuntime } from "./runtime/library.ts";
import { runConfined } from "./runtime/run.ts";
import { runUnsafe } from "./unsafe.ts";

/** One way to run a job, which has been tried on this machine. */
interface Backend {
  run(job: SandboxJob, signal: AbortSignal): Promise<CommandResult | FalseStart>;
  diagnose(complaint: string): Unavailable;
}

export async function chooseBackend(options: SandboxOptions): Promise<Backend | Unavailable> {
  switch (backendOf(options)) {
    case "none":
      return { run: runUnsafe, diagnose };
    case "bubblewrap": {
      const bwrap = await chooseBubblewrap(options);
      return "cure" in bwrap ? bwrap : { run: (job, signal) => runIsolated(job, bwrap, signal), diagnose };
    }
    case "sandbox-runtime": {
      const runtime = await chooseRuntime();
      if ("cure" in runtime) return runtime;
      return { run: (job, signal) => runConfined(job, runtime, signal), diagnose: diagnoseRuntime };
    }
  }
}
