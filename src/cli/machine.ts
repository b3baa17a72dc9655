import type { Command } from "commander";
import type { Diagnosis, Role } from "../index.ts";
import { inert, oneLine, type Paint } from "../text/paint.ts";
import { command, type ModelFlags, withModel } from "./flags.ts";
import { EXIT, type JsonFlag, paintFor, respond } from "./output.ts";
import { addStore } from "./store.ts";

const MARKS = {
  ok: ["green", "ok"],
  absent: ["yellow", "none"],
  warning: ["yellow", "warn"],
  broken: ["red", "BROKEN"],
} as const;

export function addMachine(program: Command): void {
  withModel(command(program, "doctor", "check this machine, and try the project's checks in the sandbox")).action(
    (flags: JsonFlag & ModelFlags) =>
      respond(flags, async (signal) => {
        const { doctor } = await import("../admin/api/doctor.ts");
        const onProgress = (text: string): void => console.error(paintFor(process.stderr)("dim", oneLine(text, 160)));
        const result = await doctor({ ...flags, signal, onProgress });
        const text = (paint: Paint): string => result.checks.map((check) => diagnosisText(check, paint)).join("\n");
        return { json: result, text, exitCode: result.ok ? EXIT.ok : EXIT.failed };
      }),
  );

  command(program, "gc", "free the disk that Belay can fill again; every diff is kept")
    .option("--older-than <days>", "how long installs and caches must have lain unused (default: 14)", Number)
    .action((flags: JsonFlag & { olderThan?: number }) =>
      respond(flags, async () => {
        const result = await (await import("../admin/api/gc.ts")).gc({ olderThanDays: flags.olderThan });
        return { json: result, text: () => `Freed ${(result.freed_bytes / 2 ** 20).toFixed(1)} MiB.` };
      }),
    );

  addStore(program);

  command(program, "roles", "list the roles, as this project has them").action((flags: JsonFlag) =>
    respond(flags, async () => {
      const roles = await (await import("../admin/api/roles.ts")).listRoles();
      return { json: roles, text: (paint) => roles.map((role) => roleText(role, paint)).join("\n\n") };
    }),
  );

  command(program, "schema", "print a JSON Schema")
    .argument("<name>", "policy, task, plan, settings, passport, bindings, scenario, run, verdict, report, and more")
    .action((name: string, flags: JsonFlag) =>
      respond(flags, async () => {
        const json = (await import("../admin/api/schema.ts")).schema(name);
        return { json, text: () => JSON.stringify(json, null, 2) };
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
    ...facts.map((fact) => `  ${inert(fact)}`),
  ].join("\n");
}

function diagnosisText({ name, state, detail, cure }: Diagnosis, paint: Paint): string {
  const [style, mark] = MARKS[state];
  const words = inert(cure ? `${detail}\n${cure}` : detail).replaceAll("\n", `\n${" ".repeat(19)}`);
  return `${paint(style, mark.padEnd(6))} ${name.padEnd(11)} ${words}`;
}
