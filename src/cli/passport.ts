import type { Command } from "commander";
import { oneLine } from "../text/paint.ts";
import { command } from "./flags.ts";
import { type JsonFlag, respond } from "./output.ts";

const passports = (): Promise<typeof import("../jobs/api/passports.ts")> => import("../jobs/api/passports.ts");

export function addPassport(program: Command): void {
  const passport = program
    .command("passport")
    .description("create and validate passports, which list what a recurring job may do");
  command(passport, "init [folder]", "write a starter passport, with its bindings").action(
    (folder: string | undefined, flags: JsonFlag) =>
      respond(flags, async () => {
        const files = await (await passports()).initPassport(folder);
        const next = `put a text file into the inbox beside them, then belay job run ${folder ?? "."}/passport.yaml`;
        return {
          json: { files },
          text: (paint) => `Wrote ${files.join(" and ")}.\n\n${paint("bold", "Next:")} ${next}`,
        };
      }),
  );
  command(passport, "check <file>", "validate a passport").action((file: string, flags: JsonFlag) =>
    respond(flags, async () => {
      const json = await (await passports()).checkPassport(file);
      return {
        json,
        text: () => oneLine(`${json.agent_id} is a valid passport. It may ${json.allowed_actions.join(", ")}.`, 500),
      };
    }),
  );
}
