import { existsSync } from "node:fs";
import { readSettings } from "../../adapters/files/settings.ts";
import { BelayError } from "../../domain/error.ts";
import type { Journal } from "../../kernel/journal.ts";
import type { Place } from "../../project/project.ts";

/** Throws if the run began on another machine, in a folder that this machine lacks. */
export async function checkFolder({ run }: Journal<unknown>, { env = process.env }: Place): Promise<void> {
  const { workflow, grant } = run.started;
  if (existsSync(grant.repository) || (await readSettings(env)).store === undefined) return;
  const message = `The ${workflow} works in ${grant.repository}, which does not exist on this machine.`;
  throw new BelayError(
    "blocked",
    "no_folder",
    message,
    "Continue it on the machine where it began: belay work, or belay resume RUN",
  );
}
