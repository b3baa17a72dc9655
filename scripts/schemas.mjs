// Writes each JSON Schema into the package, for editors and for other languages.
import { mkdirSync, writeFileSync } from "node:fs";
import { SCHEMA_NAMES, schema } from "../dist/admin/api/schema.js";

mkdirSync("dist/schemas", { recursive: true });
for (const name of SCHEMA_NAMES)
  writeFileSync(`dist/schemas/${name}.json`, `${JSON.stringify(schema(name), null, 2)}\n`);
