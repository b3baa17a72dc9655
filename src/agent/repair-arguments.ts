import { z } from "zod";

type SchemaShape = z.core.JSONSchema.JSONSchema;

/** Other agents' names for the same fields, normalised by `squash`. */
const SYNONYMS: Readonly<Record<string, readonly string[]>> = {
  path: ["file", "filepath", "filename"],
  old_text: ["oldstring", "oldstr"],
  new_text: ["newstring", "newstr"],
  content: ["contents", "filetext"],
  command: ["cmd"],
  pattern: ["query", "regex"],
};

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Drops letter case and separators, so that `readFile` and `read-file` match `read_file`. */
export const normaliseName = (name: string): string => name.toLowerCase().replace(/[\s_-]/g, "");

/** Repairs only unambiguous slips. It never closes a string or bracket, since the rest may have been lost. */
export function parseJson(text: string, repairs: string[]): unknown {
  const strict = tryParse(text);
  if (strict !== undefined) return strict;
  const bare = text.trim().replace(/^```\w*|```$/g, "");
  let [repaired, quoted] = ["", false];
  for (const [token] of bare.matchAll(/\\.|,\s*[}\]]|[^\\",]+|./gs)) {
    if (token === '"') quoted = !quoted;
    if (quoted) repaired += token.replace(/[\n\r\t]/g, (control) => JSON.stringify(control).slice(1, -1));
    else repaired += token.replace(/^,(?=.)/s, "");
  }
  const value = tryParse(repaired);
  if (value !== undefined) repairs.push("repaired the JSON");
  return value;
}

function tryParse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Coerces a value towards its schema and lists the changes in `repairs`. Other errors are left for the parser. */
export function coerceToSchema(value: unknown, schema: z.ZodType, repairs: string[]): unknown {
  return conformAt([], value, z.toJSONSchema(schema, { io: "input", unrepresentable: "any" }), repairs);
}

function conformAt(path: readonly PropertyKey[], given: unknown, shape: SchemaShape, repairs: string[]): unknown {
  const options = shape.anyOf ?? shape.oneOf ?? [shape];
  const optionFor = (value: unknown): SchemaShape | undefined => options.find(({ type }) => fits(value, type));
  const value = optionFor(given) ? given : (readings(given).find(optionFor) ?? given);
  if (value !== given) repairs.push(`read ${z.core.toDotPath(path) || "the arguments"} as ${typeOf(value)}`);
  const { items, properties, required = [] } = optionFor(value) ?? {};
  if (Array.isArray(value) && isRecord(items)) {
    return value.map((item, index) => conformAt([...path, index], item, items, repairs));
  }
  if (!isRecord(value) || !properties) return value;
  const absent = Object.keys(properties).filter((field) => !(field in value));
  const entries = Object.entries(value).flatMap(([key, item]) => {
    const field =
      absent.find((name) => [normaliseName(name), ...(SYNONYMS[name] ?? [])].includes(normaliseName(key))) ?? key;
    const inner = properties[field];
    if (field !== key) repairs.push(`read ${key} as ${field}`);
    if (item === null && !required.includes(field)) {
      repairs.push(`dropped the null ${z.core.toDotPath([...path, field])}`);
      return [];
    }
    return [[field, isRecord(inner) ? conformAt([...path, field], item, inner, repairs) : item]];
  });
  return Object.fromEntries(entries);
}

/** Returns what a value of the wrong type may have meant, likeliest first. */
function readings(value: unknown): unknown[] {
  if (value === null) return [];
  if (Number.isSafeInteger(value)) return [String(value), [value]];
  if (typeof value !== "string") return [[value]];
  const parsed = parseJson(value, []);
  if (parsed !== undefined) return [parsed, [parsed]];
  return /^\s*[[{]/.test(value) ? [] : [[value]];
}

const typeOf = (value: unknown): string => (value === null ? "null" : Array.isArray(value) ? "array" : typeof value);

function fits(value: unknown, type: SchemaShape["type"]): boolean {
  return type === undefined || [type].flat().some((one) => (one === "integer" ? "number" : one) === typeOf(value));
}
