import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { rename } from "node:fs/promises";
import { join } from "node:path";
import { fingerprint } from "../../domain/hash.ts";
import type { Mount } from "./bwrap.ts";
import { cacheDir, markUsed, publish } from "./cache-dirs.ts";
import { isVacant } from "./copy.ts";
import { backdate, duplicate, entriesOf, isPlainFolder } from "./folders.ts";
import { backendOf } from "./host-info.ts";
import type { SandboxJob } from "./job.ts";

/** The parts of `target` that hold compiled dependencies. The programs beside them are the base's own. */
const CARGO_PARTS = ["debug", "release"].flatMap((profile) =>
  [".fingerprint", "build", "deps"].map((part) => `${profile}/${part}`),
);

/**
 * Go's cache goes by content, so all repositories share one. With no overlays each command gets a copy, which a cache
 * for each repository keeps small.
 */
export async function goCache(
  { options, command, work }: SandboxJob,
  target: string,
  overlays: boolean,
): Promise<Mount> {
  const source = join(cacheDir(options.stateFolder, "caches"), overlays ? "go" : `go-${fingerprint(options.root)}`);
  mkdirSync(source, { recursive: true, mode: 0o700 });
  markUsed(source);
  if (command.warmsCaches) return { kind: "write", source, target };
  if (entriesOf(source).length === 0) return { kind: "folder", target };
  if (overlays) return { kind: "overlay", source, target };
  // A command that warms the cache may be trimming it; Go checks each entry, so a partial copy is sound.
  await duplicate(source, join(work, "go")).catch(() => mkdirSync(join(work, "go"), { recursive: true }));
  return { kind: "write", source: join(work, "go"), target };
}

/**
 * Cargo goes by dates, so with one shared `target` it would run the base's binaries for any copy made before they
 * were built. Each copy gets a backdated one instead: crates from a registry stay fresh, and local ones never are.
 */
export async function seedCargo(job: SandboxJob): Promise<void> {
  const [cache, copy] = [cargoCache(job), job.command.folder];
  if (!existsSync(cache) || !existsSync(join(copy, "Cargo.toml")) || !isVacant(copy, "target")) return;
  markUsed(cache);
  // If the cache is replaced meanwhile, cargo builds what it finds missing.
  await duplicate(cache, join(copy, "target")).catch(() => {});
}

export async function keepCargo(job: SandboxJob): Promise<void> {
  const [cache, copy] = [cargoCache(job), job.command.folder];
  if (!existsSync(join(copy, "Cargo.toml"))) return;
  const parts = CARGO_PARTS.filter((part) => isPlainFolder(copy, `target/${part}`));
  const isNew = (part: string): boolean =>
    entriesOf(join(copy, "target", part)).some(({ name }) => !existsSync(join(cache, part, name)));
  if (!parts.some(isNew)) return;
  const draft = join(job.work, "cargo");
  for (const part of parts) await duplicate(join(copy, "target", part), join(draft, part));
  writeFileSync(join(draft, ".gitignore"), "*\n");
  await backdate(draft);
  await rename(cache, join(job.work, "cargo-old")).catch(() => {});
  await publish(draft, cache);
}

function cargoCache({ options, hostInfo }: SandboxJob): string {
  const key = fingerprint([options.root, hostInfo.runtimes, backendOf(options)]);
  return join(cacheDir(options.stateFolder, "caches"), `cargo-${key}`);
}
