import { parse } from "smol-toml";
import {
  entries,
  field,
  formatValue,
  type InstalledPackage,
  type ManifestFormat,
  REGISTRY,
  settings,
  tables,
  valuesAt,
} from "./manifest.ts";

const KINDS = ["dependencies", "dev-dependencies", "build-dependencies", "dev_dependencies", "build_dependencies"];
const TABLES = [...KINDS, ...KINDS.map((kind) => `target.*.${kind}`), "workspace.dependencies", "patch.*", "replace"];

export const CARGO_FORMATS: readonly ManifestFormat[] = [
  { path: /(^|\/)Cargo\.toml$/, read: manifest },
  { path: /(^|\/)Cargo\.lock$/, read: lock },
  { path: /(^|\/)\.cargo\/config(\.toml)?$/, read: config },
];

function manifest(text: string): InstalledPackage[] {
  const data = parse(text);
  return TABLES.flatMap((path) => valuesAt(data, ...path.split(".")))
    .flatMap(entries)
    .map(([name, wanted]) => {
      // The version of a path dependency only repeats the project's own.
      const local = field(wanted, "path") && { ...(wanted as object), version: undefined };
      return { name, version: formatValue(local || wanted) };
    });
}

/** The workspace's own crates are those with no source. */
function lock(text: string): InstalledPackage[] {
  return valuesAt(parse(text), "package", "*")
    .filter((entry) => field(entry, "source"))
    .map((entry) => ({
      name: field(entry, "name"),
      version: field(entry, "version"),
      source: field(entry, "source"),
      checksum: field(entry, "checksum"),
    }));
}

function config(text: string): InstalledPackage[] {
  const data = parse(text);
  return [...settings(data, REGISTRY, ["source.*", "registries.*.index", "paths"]), ...tables(data, ["patch.*"])];
}
