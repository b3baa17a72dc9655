import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import { BelayError } from "../../domain/error.ts";
import { Passport } from "../../domain/passport.ts";
import type { Place } from "../../project/project.ts";
import { flawsOf } from "../passport.ts";
import { readPassport } from "./passport-files.ts";

export const BINDINGS_FILE = "bindings.yaml";

/** Validates a passport without reading its bindings, and throws if it is invalid. */
export function checkPassport(file: string, { cwd = "." }: Place = {}): Promise<Passport> {
  return readPassport(file, cwd, flawsOf);
}

/** Writes a working example of a passport and its bindings, and returns their paths. It overwrites nothing. */
export async function initPassport(folder = ".", { cwd = "." }: Place = {}): Promise<string[]> {
  const home = resolve(cwd, folder);
  const id = Passport.shape.agent_id.safeParse(basename(home)).data ?? "my-agent";
  const files = { [join(home, "passport.yaml")]: passportText(id), [join(home, BINDINGS_FILE)]: BINDINGS };
  const taken = Object.keys(files).find((path) => existsSync(path));
  if (taken)
    throw new BelayError("failed", "exists", `${taken} already exists. Nothing was written.`, "Name another folder.");
  await mkdir(join(home, "inbox"), { recursive: true });
  for (const [path, text] of Object.entries(files)) await writeFile(path, text, { flag: "wx" });
  return Object.keys(files);
}

function passportText(id: string): string {
  return `# All that this agent may do. Its names mean what ${BINDINGS_FILE} says.
agent_id: ${JSON.stringify(id)}
purpose: File each text document of the inbox
owner_role: maintainer
trigger: manual # or { cron: "0 8 * * 1-5", time_zone: Europe/Berlin }
input_schema: document
output: the document, in the archive
allowed_actions: [archive]
forbidden_actions: [delete_file, send_email]
stop_conditions: [source_unavailable, unknown_item, authority_requested]
proof: [filed_once]
`;
}

const BINDINGS = `# What the passport's names mean here. For every key: belay schema bindings
folders: { inbox: inbox, archive: archive }
source: { is: folder, folder: inbox }
schemas:
  document:
    type: object
    properties:
      extension: { enum: [txt, md] }
actions:
  archive: { does: move, to: [archive], effect: reversible }
proofs:
  filed_once: { check: exactly_once, in: [archive] }
rules: # Without these, a model chooses.
  - do: [{ action: archive }]
`;
