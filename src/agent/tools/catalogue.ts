import { z } from "zod";
import type { ToolSpec } from "../../domain/ports/model.ts";
import type { Product } from "../../domain/role.ts";
import { askHuman } from "./ask-human.ts";
import { deleteFile } from "./delete-file.ts";
import { editFile } from "./edit-file.ts";
import { finishTool } from "./finish.ts";
import { listFiles } from "./list-files.ts";
import { readFile } from "./read-file.ts";
import { recall } from "./recall.ts";
import { remember } from "./remember.ts";
import { requestReplan } from "./request-replan.ts";
import { runCommand } from "./run-command.ts";
import { search } from "./search.ts";
import type { Tool, ToolAccess } from "./tool.ts";
import { writeFile } from "./write-file.ts";

/** Every tool except `finish`, which depends on the role. A model is offered them in this order. */
export const AGENT_TOOLS: readonly Tool[] = [
  readFile,
  listFiles,
  search,
  editFile,
  writeFile,
  deleteFile,
  runCommand,
  askHuman,
  recall,
  remember,
  requestReplan,
];

/** Returns undefined for any other name, such as that of a job's action. */
export function findTool(name: string): Tool | undefined {
  return AGENT_TOOLS.find((tool) => tool.name === name);
}

/** Like `findTool`, but also knows the `finish` of a role that makes `product`. */
export function findToolFor(product: Product, name: string): Tool | undefined {
  return name === "finish" ? finishTool(product) : findTool(name);
}

export function toolsWith(access: ToolAccess): string[] {
  return AGENT_TOOLS.filter((tool) => tool.access === access).map(({ name }) => name);
}

export const writesFiles = (name: string): boolean => findTool(name)?.access === "write";
export const runsCommand = (name: string): boolean => findTool(name)?.access === "run";
export const canChange = (name: string): boolean => writesFiles(name) || runsCommand(name);

export function readsOneFile(name: string): boolean {
  const tool = findTool(name);
  return tool?.access === "read" && tool.pathKind === "file";
}

export interface Toolbox {
  readonly known: ReadonlyMap<string, z.ZodType>;
  readonly specs: readonly ToolSpec[];
}

const toolboxes = new Map<Product, Toolbox>();

/** Every tool, with the `finish` of a role that makes `product`. */
export function toolboxFor(product: Product): Toolbox {
  const toolbox =
    toolboxes.get(product) ??
    toolboxOf(Object.fromEntries([...AGENT_TOOLS, finishTool(product)].map(({ name, schema }) => [name, schema])));
  toolboxes.set(product, toolbox);
  return toolbox;
}

export function toolboxOf(tools: Readonly<Record<string, z.ZodType>>): Toolbox {
  const known = new Map(Object.entries(tools));
  const specs = [...known].map(([name, schema]) => {
    const { $schema: _dialect, description = "", ...parameters } = z.toJSONSchema(schema, { io: "input" });
    return { name, description, parameters };
  });
  return { known, specs };
}
