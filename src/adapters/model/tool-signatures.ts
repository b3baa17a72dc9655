import type { z } from "zod";
import type { ToolSpec } from "../../domain/ports/model.ts";

type Schema = z.core.JSONSchema.JSONSchema;

/**
 * Describes a tool in one line, such as `read_file(path, start_line?: number): Read a file.` A model on a CPU reads a
 * few dozen tokens a second, and full JSON Schemas would take three times as long.
 */
export function signatureOf({ name, description, parameters }: ToolSpec): string {
  return `${name}(${fieldsOf(parameters)}): ${description}`;
}

function fieldsOf({ properties = {}, required = [] }: Schema): string {
  const fields = Object.entries(properties).map(([name, field]) => {
    const type = typeOf(field);
    const note = typeof field === "object" && field.description ? ` (${field.description})` : "";
    return `${name}${required.includes(name) ? "" : "?"}${type === "string" ? "" : `: ${type}`}${note}`;
  });
  return fields.join(", ");
}

function typeOf(schema: Schema | boolean = true): string {
  if (typeof schema === "boolean") return "any";
  const values = schema.enum ?? (schema.const === undefined ? undefined : [schema.const]);
  if (values) return values.map((value) => JSON.stringify(value)).join("|");
  const alternatives = schema.anyOf ?? schema.oneOf;
  if (alternatives) return alternatives.map(typeOf).join("|");
  if (schema.type === "array") return `[${[schema.items].flat().map(typeOf).join(", ")}]`;
  return schema.properties ? `{${fieldsOf(schema)}}` : [schema.type ?? "any"].flat().join("|");
}
