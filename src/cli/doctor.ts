import type { Command } from "commander";
import type { Diagnosis } from "../index.ts";
import { oneLine, type Paint, printable } from "../text/paint.ts";
import { command, type ModelFlags, withModel } from "./flags.ts";
import { EXIT, type JsonFlag, paintFor, respond } from "./output.ts";

const MARKS = {
  ok: ["green", "ok"],
  absent: ["yellow", "none"],
  warning: ["yellow", "warn"],
  broken: ["red", "BROKEN"],
} as const;

export function addDoctor(program: Command): void {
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
}

function diagnosisText({ name, state, detail, cure }: Diagnosis, paint: Paint): string {
  const [style, mark] = MARKS[state];
  const words = printable(cure ? `${detail}\n${cure}` : detail).replaceAll("\n", `\n${" ".repeat(19)}`);
  return `${paint(style, mark.padEnd(6))} ${name.padEnd(11)} ${words}`;
}
