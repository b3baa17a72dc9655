import type { Command } from "commander";
import type { Role } from "../index.ts";
import { oneLine, type Paint, printable } from "../text/paint.ts";
import { command } from "./flags.ts";
import { type JsonFlag, respond } from "./output.ts";

export function addRoles(program: Command): void {
  command(program, "roles", "list this project's agent roles").action((flags: JsonFlag) =>
    respond(flags, async () => {
      const roles = await (await import("../admin/api/roles.ts")).listRoles();
      return { json: roles, text: (paint) => roles.map((role) => roleText(role, paint)).join("\n\n") };
    }),
  );
}

function roleText(role: Role, paint: Paint): string {
  const facts = [
    `takes   ${role.input_schema.join(", ")}; gives ${role.output_schema}`,
    `tools   ${role.allowed_tools.join(", ")}`,
    `reads   ${role.read.join(", ")}; writes ${role.write.join(", ") || "nothing"}`,
    `model   ${role.quality} quality, ${role.cost} cost, ${role.latency} latency, privacy ${role.privacy}${role.provider_tags ? `, tags ${role.provider_tags.join(", ")}` : ""}`,
    `calls   ${role.max_model_calls ?? "as the budget allows"}`,
  ];
  return [
    `${paint("bold", role.role_id)}  ${oneLine(role.purpose, 200)}`,
    ...facts.map((fact) => `  ${printable(fact)}`),
  ].join("\n");
}
