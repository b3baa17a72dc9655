import { z } from "zod";
import type { Brief } from "../agent/brief.ts";
import { BoundedText } from "../agent/finish-schemas.ts";
import { TOOL_CALL_INSTRUCTIONS } from "../agent/simple-loop.ts";
import { toolboxOf } from "../agent/tools/catalogue.ts";
import type { ReleaseState } from "./state.ts";

const NOTES = "You write the notes of a release, for its users, from the commit log and the changelog.";
const FAILURE = "A check of a release has failed. You say in a few sentences what its output shows to be wrong.";

/** The model's only tool returns a text. Nothing that it writes is ever executed or obeyed. */
export function briefOf(state: ReleaseState): Brief {
  const { inspected, qualified } = state;
  const isGreen = qualified?.artifact !== undefined;
  const purpose = isGreen ? NOTES : FAILURE;
  const log = { source: "git log", data: logNotes(state) };
  return {
    role: { role_id: "release_writer", purpose, output_schema: "change" },
    instructions: `${purpose}\nCall finish with that text. You decide nothing about the release.\n${TOOL_CALL_INSTRUCTIONS}`,
    tools: ["finish"],
    toolbox: toolboxOf({ finish: z.object({ summary: BoundedText }).describe("Hand in the text.") }),
    pieces: isGreen
      ? [log, { source: "changelog", data: inspected?.changelog ?? "" }]
      : [{ source: "the checks", data: qualified?.text ?? "" }],
  };
}

export function notesOf(state: ReleaseState): { text: string; by: string } {
  const { claim, model } = state.conversation ?? {};
  return claim && model ? { text: claim.summary, by: model.id } : { text: logNotes(state), by: "the commit log" };
}

function logNotes({ inspected }: ReleaseState): string {
  const lines = [...(inspected?.subjects ?? []), ...(inspected?.isCut ? ["and earlier commits"] : [])];
  return lines.map((line) => `- ${line}`).join("\n") || "No commit is new since the last release.";
}
