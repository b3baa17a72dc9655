import { XMLParser } from "fast-xml-parser";
import {
  entries,
  field,
  formatValue,
  type InstalledPackage,
  type ManifestFormat,
  REGISTRY,
  valuesAt,
} from "./manifest.ts";

const ARTIFACTS = new Set(["dependency", "plugin", "extension", "parent", "path"]);
const REPOSITORIES = new Set(["repository", "pluginRepository"]);
const PUBLISHING = new Set(["distributionManagement", "reporting"]);

export const MAVEN_FORMATS: readonly ManifestFormat[] = [{ path: /(^|\/)(pom|\.mvn\/extensions)\.xml$/, read: pom }];

function pom(text: string): InstalledPackage[] {
  const data: unknown = new XMLParser({ parseTagValue: false }).parse(text, true);
  const [project] = valuesAt(data, "project");
  const properties = new Map(valuesAt(project, "properties").flatMap(entries));
  const used = new Set<string>();
  const value = (node: unknown, key: string): string =>
    field(node, key).replace(/\$\{([^}]+)\}/g, (reference, name: string) => {
      used.add(name);
      return properties.has(name) ? formatValue(properties.get(name)) : reference;
    });
  const inherited = (key: string): string => field(project, key) || field(project, "parent", key);

  const walk = (tag: string, node: unknown): InstalledPackage[] => {
    if (Array.isArray(node)) return node.flatMap((each) => walk(tag, each));
    if (PUBLISHING.has(tag)) return [];
    if (REPOSITORIES.has(tag)) return [{ name: REGISTRY, version: value(node, "url") }];
    const below = entries(node).flatMap(([name, child]) => walk(name, child));
    if (!ARTIFACTS.has(tag) || !field(node, "artifactId")) return below;
    const name = `${value(node, "groupId") || "org.apache.maven.plugins"}:${value(node, "artifactId")}`;
    const version = [value(node, "version") || "managed", value(node, "classifier")].join(" ").trim();
    return [{ name, version, source: value(node, "systemPath") }, ...below];
  };
  const installed = walk("", data);
  // A parent holds the versions that its modules use.
  const forModules = [...properties]
    .filter(([name]) => valuesAt(project, "modules").length > 0 && /version/i.test(name) && !used.has(name))
    .map(([name, version]) => ({ name: `(property ${name})`, version: formatValue(version) }));
  const own = { name: `${inherited("groupId")}:${field(project, "artifactId")}`, version: inherited("version") };
  return [{ ...own, own: true }, ...installed, ...forModules];
}
