import { existsSync } from "node:fs";
import { readSettings } from "../../adapters/files/settings.ts";
import { BelayError } from "../../domain/error.ts";
import type { Journal } from "../../kernel/journal.ts";
import type { Place } from "../../project/project.ts";

/** Refuses to go on with a run that works in a folder of the machine on which it began, if this is another machine. */
export async function checkFolder({ run }: Journal<unknown>, { env = process.env }: Place): Promise<void> {
  const { workflow, grant } = run.started;
  if (existsSync(grant.repository) || (await readSettings(env)).store === undefined) return;
  const message = `The ${workflow} works in ${grant.repository}, which this machine lacks.`;
  throw new BelayError(
    "blocked",
    "no_folder",
    message,
    "Go on with it where it began: belay work, or belay resume RUN",
  );
}
