import { z } from "zod";
import { MemoryKind } from "../../domain/memory.ts";
import type { ToolSpec } from "../../domain/ports/model.ts";
import type { Product } from "../../domain/role.ts";
import { PRODUCTS, Quotation, short } from "./products.ts";

const path = z.string().refine((text) => text.length <= 1024 && !/[\0\p{Cs}]/u.test(text), "is no file name");
const line = z.number().min(1).transform(Math.floor);
const command = short.refine((text) => !text.includes("\0"), "holds a NUL");

/** Every request repeats these, so each word is paid for on every call. */
export const TOOLS = {
  read_file: z
    .object({ path, start_line: line.optional(), end_line: line.optional() })
    .describe("Read a file, or some of its lines."),
  list_files: z.object({ path: path.optional() }).describe("List the files under a folder."),
  search: z
    .object({ pattern: command, path: path.optional() })
    .describe("Find the lines that match a regular expression."),
  edit_file: z
    .object({ path, old_text: z.string(), new_text: z.string() })
    .describe("Replace old_text, which must occur exactly once in the file, with new_text."),
  write_file: z.object({ path, content: z.string() }).describe("Create a file, or replace all of it."),
  delete_file: z.object({ path }).describe("Delete a file."),
  run_command: z.object({ command }).describe("Run a command in the repository's root."),
  ask_human: z.object({ question: short }).describe("Stop and ask the person. Use it when stuck or in doubt."),
  recall: z.object({ query: short }).describe("Search the project's memory, documents and history."),
  remember: z
    .object({ kind: MemoryKind, content: short, source: short.describe("PATH:FROM-TO") })
    .describe("Propose a lasting fact about the project, for a person to verify."),
  request_replan: z
    .object({ reason: short, evidence: z.array(Quotation).min(1).max(5) })
    .describe("Ask for a new plan, because a fact that you found shows that this one cannot work."),
};

export type ToolName = keyof typeof TOOLS;
export type Args<T extends ToolName> = z.infer<(typeof TOOLS)[T]>;

export interface Toolbox {
  readonly known: ReadonlyMap<string, z.ZodType>;
  readonly specs: readonly ToolSpec[];
}

const toolboxes = new Map<Product, Toolbox>();

/** Every tool there is, with the `finish` of a role that makes this product. */
export function toolboxFor(product: Product): Toolbox {
  const made =
    toolboxes.get(product) ??
    toolboxOf({ ...TOOLS, finish: PRODUCTS[product].describe("Hand in your work. It is then checked.") });
  toolboxes.set(product, made);
  return made;
}

export function toolboxOf(tools: Readonly<Record<string, z.ZodType>>): Toolbox {
  const known = new Map(Object.entries(tools));
  const specs = [...known].map(([name, schema]) => {
    const { $schema: _dialect, description = "", ...parameters } = z.toJSONSchema(schema, { io: "input" });
    return { name, description, parameters };
  });
  return { known, specs };
}

export const takesPath = (tool: string): boolean =>
  tool.endsWith("_file") || tool === "list_files" || tool === "search";
