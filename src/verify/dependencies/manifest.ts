/** One thing that a file has installed. A registry counts as one, under a name in brackets. */
export interface Installed {
  readonly name: string;
  /** A version, or the range that a manifest asks for. */
  readonly version: string;
  /** Where it comes from, if the file says. */
  readonly source?: string;
  readonly checksum?: string;
  /** The package that the file itself describes. */
  readonly own?: boolean;
}

/** A kind of manifest or lock file. */
export interface ManifestFormat {
  readonly path: RegExp;
  /** Throws on text that it cannot read. */
  readonly read: (text: string) => Installed[];
}

export const REGISTRY = "(registry)";

/** What lies at `keys` in parsed data of unknown form. The key `*` takes each value of a table or list. */
export function dig(data: unknown, ...keys: readonly string[]): unknown[] {
  const step = (values: unknown[], key: string): unknown[] =>
    values.flatMap(entries).flatMap(([name, value]) => (key === "*" || key === name ? [value] : []));
  return keys.reduce(step, [data]);
}

export function entries(data: unknown): [string, unknown][] {
  return data !== null && typeof data === "object" ? Object.entries(data) : [];
}

/** Data as one line that does not depend on the layout of its file or the order of its keys. */
export function spell(data: unknown): string {
  if (data === null || typeof data !== "object") return String(data ?? "");
  if (Array.isArray(data)) return `[${data.map(spell).sort().join(", ")}]`;
  const pairs = entries(data).filter(([, value]) => value !== undefined);
  const [only] = pairs;
  if (pairs.length === 1 && only?.[0] === "version") return spell(only[1]);
  const spelt = pairs.map(([key, value]) => `${key} ${spell(value)}`);
  return spelt.sort().join(", ");
}

export function field(data: unknown, ...keys: readonly string[]): string {
  return spell(dig(data, ...keys)[0]);
}

/** Reads the tables from name to version at each of the dotted `paths`. */
export function tables(data: unknown, paths: readonly string[]): Installed[] {
  const found = paths.flatMap((path) => dig(data, ...path.split(".")));
  return found.flatMap(entries).map(([name, version]) => ({ name, version: spell(version) }));
}

/** Reads what stands at each of the dotted `paths` as one thing, called `name`. */
export function settings(data: unknown, name: string, paths: readonly string[]): Installed[] {
  return paths.flatMap((path) => dig(data, ...path.split("."))).map((value) => ({ name, version: spell(value) }));
}

export function ownPackage(data: unknown): Installed {
  return { name: field(data, "name"), version: field(data, "version"), own: true };
}
