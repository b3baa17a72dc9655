import type { Command } from "commander";
import { command } from "./flags.ts";
import { type JsonFlag, respond } from "./output.ts";

export function addSchema(program: Command): void {
  command(program, "schema", "print a JSON Schema")
    .argument("<name>", "policy, task, plan, settings, passport, bindings, scenario, run, verdict, report, and more")
    .action((name: string, flags: JsonFlag) =>
      respond(flags, async () => {
        const json = (await import("../admin/api/schema.ts")).schema(name);
        return { json, text: () => JSON.stringify(json, null, 2) };
      }),
    );
}
