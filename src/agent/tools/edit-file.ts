import { z } from "zod";
import { REDACTED } from "../../policy/redact.ts";
import { applyEdit } from "../apply-edit.ts";
import { type Answer, failed, linesThatFit } from "./support/answer.ts";
import { pathArgument } from "./support/arguments.ts";
import { changeFile, isText, OVERWRITES_SECRET, refuseElision } from "./support/change-file.ts";
import { MAX_FILE_BYTES, problemWith } from "./support/file-problems.ts";
import { defineTool } from "./tool.ts";

export const editFile = defineTool({
  name: "edit_file",
  schema: z
    .object({ path: pathArgument, old_text: z.string(), new_text: z.string() })
    .describe("Replace old_text, which must occur exactly once in the file, with new_text."),
  access: "write",
  pathKind: "file",
  showsFile: true,
  target: ({ path }) => path,
  async execute({ old_text: before, new_text: after }, toolContext) {
    const path = toolContext.call.target;
    const original = await (await toolContext.copy.open()).read(path, MAX_FILE_BYTES);
    if ("problem" in original) return problemWith(original, toolContext);
    if (!isText(original) && (original.includes(0) || /\P{ASCII}/u.test(after))) {
      const advice = original.includes(0)
        ? "It cannot be edited here."
        : "Give only ASCII in new_text, and edit around other characters.";
      return failed(`${path} is not UTF-8 text, so this edit would corrupt it. ${advice}`);
    }
    const edited = applyEdit(original, before, after);
    const quote = (text: string): Answer["data"] => ({
      source: path,
      text: linesThatFit(text.split("\n"), toolContext.maxBytes).join("\n"),
    });
    if ("problem" in edited) return { ...failed(`${path} was not changed.`), data: quote(edited.problem) };
    if (after.includes(REDACTED) && !original.includes(REDACTED)) return OVERWRITES_SECRET;
    const answer =
      refuseElision(original, String(edited.content)) ??
      (await changeFile(toolContext, "Edited", (workspace) => workspace.write(path, edited.content)));
    return answer.edit ? { ...answer, data: quote(edited.region) } : answer;
  },
});
