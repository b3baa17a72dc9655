import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { type Command, SCRATCH, SERVED } from "../../domain/ports/sandbox.ts";
import type { Defer } from "./copy.ts";
import { isWithin } from "./folders.ts";
import type { HostInfo, SandboxOptions } from "./host-info.ts";
import type { Install } from "./installs.ts";
import { type Launch, launcherScript } from "./launcher.ts";
import type { ResourceLimits } from "./limits.ts";
import { type Dependencies, virtualenvFor } from "./mounted-dependencies.ts";

/** One command, with all that is known before it is decided how to run it. */
export interface SandboxJob {
  readonly options: SandboxOptions;
  readonly hostInfo: HostInfo;
  readonly command: Command;
  readonly limits: ResourceLimits;
  /** A folder of the host that lasts as long as the command. */
  readonly work: string;
  readonly install?: Install;
  /** For the copy, and for the home folder. */
  readonly dependencies: readonly Dependencies[];
  readonly packages: readonly Dependencies[];
  /** Only for `setup`: a folder of the host that is its home. */
  readonly keptHome?: string;
  readonly defer: Defer;
}

/** Places as the command sees them. */
interface SandboxPaths {
  readonly copy: string;
  readonly home: string;
  readonly scratch: string;
  readonly control: string;
  /** The loopback port of the command's `serve`. */
  readonly served?: number;
}

/** Fills `scratch` and `control` in the work folder. The launcher is `control/launch`. */
export function stage(job: SandboxJob, view: SandboxPaths, extra: Pick<Launch, "env" | "services" | "isolated">): void {
  const { command, work, limits } = job;
  const [scratch, control] = [join(work, "scratch"), join(work, "control")];
  const placed = (text: string): string =>
    text.replaceAll(SCRATCH, () => view.scratch).replaceAll(SERVED, `127.0.0.1:${view.served}`);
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

/** Built from nothing. Bytecode would enter the diff, and an edit within the second would not make it stale. */
function environment(
  { hostInfo, dependencies, command, keptHome }: SandboxJob,
  view: SandboxPaths,
): Record<string, string> {
  const chosen = virtualenvFor(dependencies, command.argv);
  const virtualenv = chosen && join(view.copy, chosen);
  const path = [
    ...(virtualenv ? [`${virtualenv}/bin`] : []),
    ...hostInfo.path,
    ...(command.programs ?? []).map(dirname),
  ];
  // Last, so that no file in the copy takes the place of a program that the checks name.
  const local = [`${view.copy}/node_modules/.bin`, ...[".local", ".cargo", "go"].map((at) => `${view.home}/${at}/bin`)];
  return {
    HOME: view.home,
    USER: "belay",
    LOGNAME: "belay",
    LANG: "C.UTF-8",
    PATH: [...path, ...local].join(":"),
    ...(virtualenv && { VIRTUAL_ENV: virtualenv }),
    // A test script that would watch for changes exits instead. An installer would refuse to update its lock file.
    ...(keptHome === undefined && { CI: "true" }),
    PYTHONDONTWRITEBYTECODE: "1",
    PIP_DISABLE_PIP_VERSION_CHECK: "1",
    npm_config_update_notifier: "false",
    COREPACK_ENABLE_AUTO_PIN: "0",
    ...hostInfo.env,
  };
}
