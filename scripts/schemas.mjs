// Writes each JSON Schema into the package, for editors and for other languages.
import { mkdirSync, writeFileSync } from "node:fs";
import { schema } from "../dist/wiring/schema.js";

const SCHEMA_NAMES = ["policy", "task", "plan", "settings", "run", "verdict", "report", "role", "message"];

mkdirSync("dist/schemas", { recursive: true });
for (const name of SCHEMA_NAMES)
  writeFileSync(`dist/schemas/${name}.json`, `${JSON.stringify(schema(name), null, 2)}\n`);
