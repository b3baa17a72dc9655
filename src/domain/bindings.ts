import { z } from "zod";
import { BudgetLimits } from "./budget.ts";
import { Name } from "./passport.ts";
import { Text } from "./task.ts";

export const JsonSchema = z.record(z.string(), z.unknown());
export type JsonSchema = z.infer<typeof JsonSchema>;

const Argv = z.array(z.string()).min(1).describe("A program and its arguments. No shell reads them");
const Folders = z.array(Name).min(1);

const ActionFields = z.strictObject({
  effect: z.enum(["read", "reversible", "irreversible"]).default("irreversible"),
  seen_by_others: z.boolean().default(false),
  description: Text.optional().describe("For the model, and for the person who approves"),
});

const ExternalActionFields = ActionFields.extend({
  params: z.record(Name, JsonSchema).default({}).describe("The arguments that the agent gives, each with its schema"),
  status: Argv.optional().describe("Exits 0 if the action with BELAY_IDEMPOTENCY_KEY has happened"),
  repeatable: z.boolean().default(false).describe("Doing it twice is the same as once, so it is redone after a crash"),
  timeout_seconds: z.number().positive().max(86_400).default(60),
});

export const Action = z.discriminatedUnion("does", [
  ActionFields.extend({ does: z.literal("list"), in: Folders }),
  ActionFields.extend({ does: z.literal("read"), in: Folders }),
  ActionFields.extend({
    does: z.literal("write_draft"),
    in: Name,
    name: Text.describe("The file's name, such as digest-{item.name}.md"),
    matches: Text.optional().describe("A regular expression that its text must match"),
  }),
  ActionFields.extend({ does: z.literal("move"), to: Folders }),
  ExternalActionFields.extend({ does: z.literal("command"), run: Argv }),
  ExternalActionFields.extend({
    does: z.literal("mcp"),
    server: Text.describe("One of mcp_servers in the user's settings"),
    tool: Text,
    arguments: z.record(z.string(), z.unknown()).default({}).describe("Fixed here; the agent gives the tool's others"),
  }),
]);
export type Action = z.infer<typeof Action>;

export const Proof = z.discriminatedUnion("check", [
  z.strictObject({ check: z.literal("draft_exists"), action: Name.describe("The action that writes it") }),
  z.strictObject({ check: z.literal("source_unchanged") }),
  z.strictObject({ check: z.literal("exactly_once"), in: Folders }),
  z.strictObject({ check: z.literal("audit_event") }),
  z.strictObject({ check: z.literal("command"), run: Argv }),
]);
export type Proof = z.infer<typeof Proof>;

export const RuleAction = z.strictObject({ action: Name, with: z.record(z.string(), z.unknown()).default({}) });
export type RuleAction = z.infer<typeof RuleAction>;

const Rule = z.strictObject({
  when: z
    .record(Text, z.union([Text, z.array(Text).min(1)]))
    .default({})
    .describe("Globs, by the field of an item. Letter case does not count"),
  do: z.array(RuleAction).min(1),
});

/** Maps a passport's names to folders and commands. Paths and commands start in the bindings file's folder. */
export const Bindings = z.strictObject({
  folders: z.record(Name, Text).default({}),
  source: z.discriminatedUnion("is", [
    z.strictObject({ is: z.literal("folder"), folder: Name.describe("Each file in it is an item") }),
    z.strictObject({ is: z.literal("files"), files: z.array(Text).min(1).describe("Together, one item a day") }),
    z.strictObject({ is: z.literal("command"), run: Argv.describe("Prints a JSON list of items, each with an id") }),
  ]),
  schemas: z.record(Text, z.union([Text, JsonSchema])).describe("Each a JSON Schema, or the file of one"),
  actions: z.record(Name, Action),
  proofs: z.record(Text, Proof),
  stop_conditions: z
    .record(
      Text,
      z.discriminatedUnion("check", [
        z.strictObject({ check: z.literal("file_exists"), path: Text }),
        z.strictObject({ check: z.literal("command"), run: Argv.describe("Exits 1 to go on") }),
      ]),
    )
    .default({}),
  rules: z.array(Rule).default([]).describe("The first that matches an item chooses its actions, with no model"),
  model: Text.optional().describe("PROVIDER/NAME, to choose where no rule does"),
  audit_log: Text.optional().describe("A file that gets a JSON line for each change"),
  budget: BudgetLimits.default({}).describe("max_steps counts the items of one run"),
});
export type Bindings = z.infer<typeof Bindings>;

export const McpServer = z.union([
  z.strictObject({
    command: Text,
    args: z.array(z.string()).default([]),
    variables: z.array(Text).default([]).describe("The names of the environment variables that it is given"),
  }),
  z.strictObject({ url: z.url(), key_variable: Text.optional().describe("Holds its bearer token") }),
]);
export type McpServer = z.infer<typeof McpServer>;

/** What an MCP server says of one of its tools. */
export const McpTool = z.object({ description: z.string(), schema: JsonSchema });
export type McpTool = z.infer<typeof McpTool>;
