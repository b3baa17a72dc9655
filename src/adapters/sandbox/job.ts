import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { type Command, SCRATCH, SERVE_ADDRESS_PLACEHOLDER } from "../../domain/ports/sandbox.ts";
import { isWithin } from "./file-system.ts";
import type { HostInfo, SandboxOptions } from "./host-info.ts";
import type { Install } from "./installs.ts";
import { type Launch, launcherScript } from "./launcher.ts";
import type { ResourceLimits } from "./limits.ts";
import type { Defer } from "./mount-points.ts";
import { type Dependencies, virtualenvFor } from "./mounted-dependencies.ts";

/** A job is one command with everything that any backend needs to run it. */
export interface SandboxJob {
  readonly options: SandboxOptions;
  readonly hostInfo: HostInfo;
  readonly command: Command;
  readonly limits: ResourceLimits;
  /** This host folder is deleted when the command ends. */
  readonly work: string;
  readonly install?: Install;
  /** Dependencies go in the working copy, and packages in the home folder. */
  readonly dependencies: readonly Dependencies[];
  readonly packages: readonly Dependencies[];
  /** Only `setup` has this: a host folder that is its home, and is saved with the install. */
  readonly setupHome?: string;
  readonly defer: Defer;
}

/** These paths are as the command sees them. */
interface SandboxPaths {
  readonly copy: string;
  readonly home: string;
  readonly scratch: string;
  readonly control: string;
  /** The command's `serve` handler is reached at this loopback port. */
  readonly served?: number;
}

type BackendLaunch = Pick<Launch, "env" | "services" | "isolated">;

/** Fills `scratch` and `control` in the work folder. The launcher is `control/launch`. */
export function writeLaunchFiles(job: SandboxJob, view: SandboxPaths, extra: BackendLaunch): void {
  const { command, work, limits } = job;
  const [scratch, control] = [join(work, "scratch"), join(work, "control")];
  const placed = (text: string): string =>
    text.replaceAll(SCRATCH, () => view.scratch).replaceAll(SERVE_ADDRESS_PLACEHOLDER, `127.0.0.1:${view.served}`);
  mkdirSync(join(scratch, "out"), { recursive: true });
  for (const [name, text] of Object.entries(command.files ?? {})) {
    const file = resolve(scratch, name);
    if (!isWithin(file, scratch)) throw new Error(`${name} is not a name inside the scratch folder`);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, placed(text), { mode: name.startsWith("bin/") ? 0o755 : 0o644 });
  }
  if (command.stdin !== undefined) writeFileSync(join(control, "stdin"), command.stdin);
  const own = Object.entries(command.env ?? {}).map(([name, value]) => [name, placed(value)]);
  const env = {
    ...environment(job, view),
    ...extra.env,
    ...command.policy.env,
    ...job.hostInfo.grants.env,
    ...Object.fromEntries(own),
  };
  const script = launcherScript({
    argv: command.argv.map(placed),
    env: { ...env, PATH: `${view.scratch}/bin:${env.PATH}` },
    services: [...extra.services, ...command.services],
    scratch: view.scratch,
    stdin: command.converse ? undefined : command.stdin === undefined ? "/dev/null" : `${view.control}/stdin`,
    limits,
    isolated: extra.isolated,
    hasLastingTmp: extra.isolated && command.sessionFolder !== undefined,
  });
  writeFileSync(join(control, "launch"), script);
}

/** Inherits nothing from the host. Python bytecode is off: it would enter the diff, and miss a same-second edit. */
function environment(
  { hostInfo, dependencies, command, setupHome }: SandboxJob,
  view: SandboxPaths,
): Record<string, string> {
  const chosen = virtualenvFor(dependencies, command.argv);
  const virtualenv = chosen && join(view.copy, chosen);
  const path = [
    ...(virtualenv ? [`${virtualenv}/bin`] : []),
    ...hostInfo.path,
    ...(command.programs ?? []).map(dirname),
  ];
  // These go last on the PATH, so that no file in the copy can replace a program that the checks name.
  const local = [`${view.copy}/node_modules/.bin`, ...[".local", ".cargo", "go"].map((at) => `${view.home}/${at}/bin`)];
  return {
    HOME: view.home,
    USER: "belay",
    LOGNAME: "belay",
    LANG: "C.UTF-8",
    PATH: [...path, ...local].join(":"),
    ...(virtualenv && { VIRTUAL_ENV: virtualenv }),
    // CI stops test scripts from watching for changes. Setup lacks it, or installers would not update lock files.
    ...(setupHome === undefined && { CI: "true" }),
    PYTHONDONTWRITEBYTECODE: "1",
    PIP_DISABLE_PIP_VERSION_CHECK: "1",
    npm_config_update_notifier: "false",
    COREPACK_ENABLE_AUTO_PIN: "0",
    ...hostInfo.env,
  };
}
