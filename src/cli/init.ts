import { type Command, Option } from "commander";
import type { Initialised, InitOptions } from "../admin/api/init.ts";
import { type Paint, printable } from "../text/paint.ts";
import { command } from "./flags.ts";
import { type JsonFlag, respond } from "./output.ts";

export function addInit(program: Command): void {
  command(program, "init", "write belay.yaml for this repository")
    .option("--force", "replace the file if it exists")
    .option("--dry-run", "print the file instead of writing it")
    .addOption(
      new Option("--schema", "only write the JSON Schema that editors use for completion").conflicts([
        "force",
        "dryRun",
      ]),
    )
    .action((flags: InitOptions & JsonFlag & { schema?: boolean }) =>
      respond(flags, async (signal) => {
        const { init, initSchema } = await import("../admin/api/init.ts");
        if (flags.schema) {
          const json = await initSchema({ signal });
          return { json, text: (paint) => `${paint("green", "Wrote")} ${printable(json.file)}, which git ignores.` };
        }
        const result = await init({ ...flags, signal });
        return { json: result, text: (paint) => (result.written ? summary(result, paint) : result.content.trimEnd()) };
      }),
    );
}

function summary({ file, tools, setup, build, checks, unused_setup }: Initialised, paint: Paint): string {
  const rows = (name: string, commands: readonly (string | undefined)[]): string[] =>
    commands.flatMap((each) => (each ? `  ${paint("dim", name.padEnd(6))} ${printable(each)}` : []));
  const lines = [
    `${paint("green", "Wrote")} ${printable(file)}${tools.length > 0 ? ` for ${tools.join(" and ")}` : ""}.`,
    ...rows("setup", [setup]),
    ...rows("build", [build]),
    ...rows("check", checks),
    "",
  ];
  if (unused_setup)
    lines.push(
      "The checks will use the dependencies that you have installed. To have Belay install them instead,",
      `enable \`setup\` in the file, and name your registries in ${printable(unused_setup.settings_file)}:`,
      `  package_hosts: [${printable(unused_setup.hosts.join(", ") || "YOUR-REGISTRY")}]`,
      "If setup needs a host that is not listed, its failure names the host.",
      "",
    );
  lines.push(
    checks.length > 0
      ? "Read it and commit it. `belay doctor` tries the checks, `belay verify` judges a change, and `belay run TASK` makes one."
      : paint(
          "yellow",
          "Belay found no way to test this project: put its test command under `checks`, then commit the file.",
        ),
  );
  return lines.join("\n");
}
