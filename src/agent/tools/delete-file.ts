import { z } from "zod";
import { pathArgument } from "./support/arguments.ts";
import { changeFile } from "./support/change-file.ts";
import { defineTool } from "./tool.ts";

export const deleteFile = defineTool({
  name: "delete_file",
  schema: z.object({ path: pathArgument }).describe("Delete a file."),
  access: "write",
  pathKind: "file",
  target: ({ path }) => path,
  async execute(_args, toolContext) {
    return changeFile(toolContext, "Deleted", (workspace) => workspace.remove(toolContext.call.target));
  },
});
