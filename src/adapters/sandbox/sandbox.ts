import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { BelayError } from "../../domain/error.ts";
import { fingerprint } from "../../domain/hash.ts";
import type { Command, CommandResult, Sandbox, Unavailable } from "../../domain/ports/sandbox.ts";
import { chooseBackend } from "./backend.ts";
import { cacheDir, workFolder } from "./cache-dirs.ts";
import { keepCargo, seedCargo } from "./caches.ts";
import { type Defer, lendProducts } from "./copy.ts";
import { isWithin, remove } from "./folders.ts";
import { backendOf, type HostInfo, readHostInfo, type SandboxOptions } from "./host-info.ts";
import { keepInstall, pathsIn, readInstall } from "./installs.ts";
import type { SandboxJob } from "./job.ts";
import { limitsOf } from "./limits.ts";
import { inMachineTurn, inTurn } from "./turns.ts";

export function openSandbox(options: SandboxOptions): Sandbox {
  const { root, stateFolder, unsafe = false } = options;
  const backend = backendOf(options);
  let surveyed: Promise<HostInfo> | undefined;
  let chosen: ReturnType<typeof chooseBackend> | undefined;
  const look = (): Promise<HostInfo> => (surveyed ??= readHostInfo(options));
  const ready = (): NonNullable<typeof chosen> => (chosen ??= chooseBackend(options));

  /** An install holds absolute paths, and binaries for one toolchain. */
  async function installEntry(key: string): Promise<string> {
    return join(cacheDir(stateFolder, "installs"), fingerprint([key, root, backend, (await look()).runtimes]));
  }

  async function execute(job: SandboxJob, signal: AbortSignal): Promise<CommandResult> {
    const runner = await ready();
    if ("cure" in runner) throw unavailable(runner);
    const result = await runner.run(job, signal);
    if ("complaint" in result) throw unavailable(runner.diagnose(result.complaint));
    return result;
  }

  /** Waits for the command's turn, and gives it a work folder that is gone afterwards. */
  async function withJob<T>(command: Command, signal: AbortSignal, use: (job: SandboxJob) => Promise<T>): Promise<T> {
    const found = await (command.programs?.length ? readHostInfo(options, command.programs) : look());
    const { port } = found.grants;
    // With no sandbox, services listen on the host's own ports. On macOS so do the checks, which run side by side.
    const usesHostPorts = unsafe ? command.services.length > 0 : process.platform === "darwin" && !command.serve;
    const shared = port ? `port ${port}` : usesHostPorts ? `services ${root}` : undefined;
    const attempt = async (): Promise<T> => {
      const work = workFolder(stateFolder);
      const undos: Parameters<Defer>[0][] = [() => remove(work)];
      const defer: Defer = (undo) => void undos.unshift(undo);
      try {
        mkdirSync(join(work, "control"));
        const limits = limitsOf(command);
        return await use({ options, hostInfo: found, command, limits, work, dependencies: [], packages: [], defer });
      } finally {
        for (const undo of undos) await undo();
      }
    };
    return inTurn(command.folder, signal, () => (shared ? inMachineTurn(shared, signal, attempt) : attempt()));
  }

  return {
    isolates: !unsafe,

    async probe() {
      const runner = await ready();
      return "cure" in runner ? runner : undefined;
    },

    async fingerprint() {
      surveyed = readHostInfo(options);
      return (await surveyed).fingerprint;
    },

    run: (command, signal) =>
      withJob(command, signal, async (bare) => {
        const install =
          command.installed === undefined ? undefined : readInstall(await installEntry(command.installed));
        const job = furnished(bare, install);
        await lendProducts(command.folder, (install ?? job.hostInfo).products, job.defer);
        await seedCargo(job);
        const result = await execute(job, signal);
        if (command.warmsCaches && result.end === "exited") await keepCargo(job);
        return result;
      }),

    isInstalled: async (key) => existsSync(await installEntry(key)),

    install: (key, command, signal) =>
      withJob(command, signal, async (job) => {
        const draft = join(job.work, "install");
        const keptHome = join(draft, "home");
        mkdirSync(keptHome, { recursive: true });
        const copy = command.folder;
        const before = pathsIn(copy);
        const result = await execute({ ...job, keptHome }, signal);
        if (result.end === "exited" && result.exitCode === 0)
          await keepInstall(
            { copy, before, seenAt: backend === "bubblewrap" ? root : copy },
            draft,
            await installEntry(key),
          );
        return result;
      }),
  };
}

/** An install takes the place of the checkout's folders, and of those of the user's packages that it has itself. */
function furnished(job: SandboxJob, install: SandboxJob["install"]): SandboxJob {
  const { lent, packages } = job.hostInfo;
  if (!install) return { ...job, dependencies: lent, packages };
  const others = packages.filter(({ path }) => !install.home.some((own) => isWithin(path, own.path)));
  return { ...job, install, dependencies: install.dependencies, packages: [...install.home, ...others] };
}

function unavailable({ message, cure }: Unavailable): BelayError {
  return new BelayError("blocked", "sandbox_unavailable", message, cure);
}
