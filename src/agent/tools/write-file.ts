import { z } from "zod";
import { REDACTED } from "../../policy/redact.ts";
import { preserveLineEndings } from "../line-endings.ts";
import { failed } from "./support/answer.ts";
import { pathArgument } from "./support/arguments.ts";
import { changeFile, isText, OVERWRITES_SECRET, refuseElision } from "./support/change-file.ts";
import { MAX_FILE_BYTES } from "./support/file-problems.ts";
import { defineTool } from "./tool.ts";

export const writeFile = defineTool({
  name: "write_file",
  schema: z.object({ path: pathArgument, content: z.string() }).describe("Create a file, or replace all of it."),
  access: "write",
  pathKind: "file",
  target: ({ path }) => path,
  async execute({ content }, toolContext) {
    const path = toolContext.call.target;
    const original = await (await toolContext.copy.open()).read(path, MAX_FILE_BYTES);
    if ("problem" in original)
      return changeFile(toolContext, "Wrote", (workspace) => workspace.write(path, Buffer.from(content)));
    if (!isText(original)) {
      return failed(
        `${path} is not UTF-8 text, so rewriting it would corrupt it. Use edit_file, on lines that are ASCII.`,
      );
    }
    if (content.includes(REDACTED) && !original.includes(REDACTED)) return OVERWRITES_SECRET;
    const text = preserveLineEndings(String(original), content);
    return (
      refuseElision(original, text) ??
      changeFile(toolContext, "Wrote", (workspace) => workspace.write(path, Buffer.from(text)))
    );
  },
});
