import type { Action, Bindings, JsonSchema, McpTool, Proof } from "../domain/bindings.ts";
import type { Passport } from "../domain/passport.ts";
import { placeholdersIn } from "./templates.ts";

/** Every job has these stop conditions, so they need no binding. */
const STOP_CONDITIONS = [
  "source_unavailable",
  "unknown_item",
  "authority_requested",
  "proof_failed",
  "budget_exhausted",
];

/** The agent can always call these tools, whatever its passport says. */
export const BUILT_IN_TOOLS = ["finish", "ask_human", "stop_item"];

export function needsApproval({ effect, seen_by_others: isSeen }: Action): boolean {
  return effect === "irreversible" || isSeen;
}

export function foldersOf(action: Action): string[] {
  if ("to" in action) return action.to;
  if ("in" in action) return [action.in].flat();
  return placeholdersIn(templatesOf(action)).flatMap((placeholder) => /^folder\.(.*)/.exec(placeholder)?.[1] ?? []);
}

/** Returns the JSON Schema of the arguments that the agent supplies. */
export function parametersOf(action: Action, tool?: McpTool): JsonSchema {
  const objectSchema = (properties: Record<string, JsonSchema>, required = Object.keys(properties)): JsonSchema => ({
    type: "object",
    properties,
    required,
    additionalProperties: false,
  });
  const folder = { type: "string", enum: foldersOf(action) };
  const hasChoice = folder.enum.length > 1;
  switch (action.does) {
    case "list":
    case "move":
      return objectSchema({ folder }, hasChoice ? ["folder"] : []);
    case "read":
      return objectSchema({ folder, name: { type: "string" } }, hasChoice ? ["folder", "name"] : ["name"]);
    case "write_draft":
      return objectSchema({
        content: { type: "string", minLength: 1, ...(action.matches && { pattern: action.matches }) },
      });
    case "command":
      return objectSchema(action.params);
    case "mcp": {
      const { properties = {}, required = [], $schema: _dialect, ...rest } = tool?.schema ?? {};
      const isFree = (name: string): boolean => !Object.hasOwn(action.arguments, name);
      const free = Object.entries(properties as object).filter(([name]) => isFree(name));
      const needed = [...(required as string[]).filter(isFree), ...Object.keys(action.params)];
      return { ...rest, ...objectSchema({ ...Object.fromEntries(free), ...action.params }, [...new Set(needed)]) };
    }
  }
}

/** Yields a message for each passport name that has no binding, and for each binding that cannot work. */
export function* bindingProblems(passport: Passport, bindings: Bindings): Generator<string> {
  const { schemas, actions, proofs, stop_conditions: conditions, source, rules } = bindings;
  const unbound = (section: keyof Bindings, names: readonly string[], bound: object): string[] =>
    names.filter((name) => !Object.hasOwn(bound, name)).map((name) => `${section} has no "${name}".`);
  const custom = passport.stop_conditions.filter((name) => !STOP_CONDITIONS.includes(name));
  yield* unbound("schemas", [passport.input_schema], schemas);
  yield* unbound("actions", passport.allowed_actions, actions);
  yield* unbound("proofs", passport.proof, proofs);
  yield* unbound("stop_conditions", custom, conditions).map(
    (text) => `${text} Built in: ${STOP_CONDITIONS.join(", ")}.`,
  );

  const folders = [
    ...(source.is === "folder" ? [source.folder] : []),
    ...Object.values(actions).flatMap(foldersOf),
    ...Object.values(proofs).flatMap((proof) => ("in" in proof ? proof.in : [])),
  ];
  yield* unbound("folders", [...new Set(folders)], bindings.folders);
  for (const [name, action] of Object.entries(actions))
    for (const fault of actionFaults(name, action, bindings)) yield `The action ${name} ${fault}.`;
  for (const [name, proof] of Object.entries(proofs))
    for (const fault of proofFaults(proof, bindings)) yield `The proof ${name} ${fault}.`;
  for (const { action } of rules.flatMap((rule) => rule.do))
    if (!passport.allowed_actions.includes(action)) yield `A rule does ${action}, which the passport does not allow.`;
  if (passport.proof.every((name) => proofs[name]?.check === "source_unchanged"))
    yield "source_unchanged alone does not show that work was done. The passport needs a proof of its output too.";
}

function* actionFaults(name: string, action: Action, { source }: Bindings): Generator<string> {
  if (BUILT_IN_TOOLS.includes(name)) yield "has the name of one of Belay's own tools";
  if (action.effect === "read" && (action.does === "move" || action.does === "write_draft"))
    yield "changes a file, so its effect cannot be `read`";
  if (action.does === "move" && source.is !== "folder") yield "moves the item, so the source must be a folder";
  if (action.does === "command" && placeholdersIn(action.run[0]).length > 0) yield "must name a fixed program";
  const params = "params" in action ? Object.keys(action.params) : [];
  for (const param of params.filter((each) => ["item", "folder", "key"].includes(each)))
    yield `cannot have a parameter named ${param}`;
  yield* unknownPlaceholders(templatesOf(action), params);
}

function* proofFaults(proof: Proof, { actions, source, audit_log: log }: Bindings): Generator<string> {
  if (proof.check === "draft_exists" && actions[proof.action]?.does !== "write_draft")
    yield "must name an action that does write_draft";
  if (proof.check === "exactly_once" && (source.is !== "folder" || proof.in.includes(source.folder)))
    yield "needs a folder as its source, and `in` must not list that folder";
  if (proof.check === "audit_event" && !log) yield "needs an audit_log";
  if (proof.check === "command") yield* unknownPlaceholders(proof.run, []);
}

function* unknownPlaceholders(templates: unknown, params: readonly string[]): Generator<string> {
  for (const placeholder of placeholdersIn(templates))
    if (!/^(?:key$|item\b|folder\.)/.test(placeholder) && !params.includes(placeholder))
      yield `uses {${placeholder}}, which is not a parameter, {item.FIELD}, {folder.NAME} or {key}`;
}

function templatesOf(action: Action): unknown[] {
  if (action.does === "command") return [action.run, action.status];
  if (action.does === "mcp") return [action.arguments, action.status];
  return action.does === "write_draft" ? [action.name] : [];
}
