import { Ajv2020, type ErrorObject } from "ajv/dist/2020.js";
import type { JsonSchema } from "../../domain/bindings.ts";
import type { Validator } from "../../domain/ports/host.ts";

// With `validateSchema` off, a schema that names an older draft is read too.
const OPTIONS = { validateSchema: false, validateFormats: false, addUsedSchema: false, logger: false } as const;

export function validator(): Validator {
  const ajv = new Ajv2020({ ...OPTIONS, strict: false });
  return (schema, value) => {
    const check = ajv.compile(schema);
    return check(value) ? undefined : check.errors?.map(inWords).join("; ");
  };
}

/** Returns why a schema is invalid, if it is. Without `isStrict`, a misspelt keyword lets every value pass. */
export function schemaFault(schema: JsonSchema, { isStrict } = { isStrict: true }): string | undefined {
  try {
    new Ajv2020({ ...OPTIONS, strictSchema: isStrict }).compile(schema);
    return undefined;
  } catch (error) {
    return (error as Error).message.replace("strict mode: ", "");
  }
}

function inWords({ instancePath, message, params }: ErrorObject): string {
  const detail = params.allowedValues?.join(", ") ?? params.additionalProperty;
  return `${instancePath.slice(1) || "it"} ${message}${detail ? ` (${detail})` : ""}`;
}
