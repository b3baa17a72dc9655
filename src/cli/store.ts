import type { Command } from "commander";
import type { Copied } from "../admin/api/copy-store.ts";
import { printable } from "../text/paint.ts";
import { command } from "./flags.ts";
import { EXIT, type JsonFlag, respond } from "./output.ts";

export function addStore(program: Command): void {
  const store = program.command("store").description("move a history between SQLite and PostgreSQL");

  command(store, "copy", "add one store's runs, artifacts and memory to another; safe to repeat")
    .argument("<from>", "local (SQLite), shared (`store` in your settings), a state folder, or a postgres:// address")
    .argument("<to>", "the destination, in the same forms")
    .action((from: string, to: string, flags: JsonFlag) =>
      respond(flags, async (signal) => {
        const copied = await (await import("../admin/api/copy-store.ts")).copyStore(from, to, { signal });
        return {
          json: copied,
          text: () => copiedText(copied),
          exitCode: copied.left.length > 0 ? EXIT.failed : EXIT.ok,
        };
      }),
    );
}

function copiedText(copied: Copied): string {
  const tallies = (["runs", "artifacts", "streams"] as const).map(
    (kind) => `  ${kind.padEnd(10)} ${copied[kind].copied} copied, ${copied[kind].present} there already`,
  );
  const left = copied.left.map(({ name, why }) => `Not copied: ${name}, because ${why}.`);
  const end =
    left.length === 0
      ? "The copy is complete and verified. The source is unchanged, so continue its open runs in only one store."
      : "Everything else was copied and verified. Stop all processes that use either store, then copy again.";
  return printable([`From ${copied.from} to ${copied.to}`, ...tallies, ...left, end].join("\n"));
}
