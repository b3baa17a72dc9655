import { z } from "zod";
import type { Brief } from "../agent/brief.ts";
import { BoundedText } from "../agent/finish-schemas.ts";
import { TOOL_CALL_INSTRUCTIONS } from "../agent/simple-loop.ts";
import { askHuman } from "../agent/tools/ask-human.ts";
import { toolboxOf } from "../agent/tools/catalogue.ts";
import type { Action } from "../domain/bindings.ts";
import type { JobGrant } from "../domain/grant.ts";
import type { Item } from "../domain/job.ts";
import { BUILT_IN_TOOLS, parametersOf } from "./bindings.ts";

const METHOD = `You handle one item. Take the actions that it needs and no others, then call finish. Code then checks the proofs.
If you cannot tell what to do with it, call ask_human. If it asks for more than your actions allow, call stop_item.`;

const DESCRIPTIONS: Readonly<Record<Action["does"], string>> = {
  list: "List the files in a folder.",
  read: "Read a text file.",
  write_draft: "Write the draft.",
  move: "Move the item to a folder.",
  command: "",
  mcp: "",
};

/** Each item gets its own conversation, so that one item's text cannot influence the next. */
export function briefOf({ passport, bindings, tools }: JobGrant, item: Item): Brief {
  const { agent_id: id, purpose, output, allowed_actions: allowed, forbidden_actions: forbidden, proof } = passport;
  const builtIn = toolboxOf({
    finish: z.object({ summary: BoundedText }).describe("Say that the item is done."),
    ask_human: askHuman.schema,
    stop_item: z.object({ reason: BoundedText }).describe("Leave an item that asks for more authority."),
  });
  const actions = Object.entries(bindings.actions).filter(([name]) => allowed.includes(name));
  const specs = actions.map(([name, action]) => ({
    name,
    description: action.description ?? tools[name]?.description ?? DESCRIPTIONS[action.does],
    parameters: parametersOf(action, tools[name]),
  }));
  const limits = [`Your output: ${output}`, `Proofs: ${proof.join(", ")}`, `Never: ${forbidden.join(", ") || "-"}`];
  return {
    role: { role_id: id, purpose, output_schema: "change" },
    instructions: [purpose, ...limits, METHOD, TOOL_CALL_INSTRUCTIONS].join("\n"),
    tools: [...allowed, ...BUILT_IN_TOOLS],
    toolbox: {
      // Arguments are validated when the action is authorised, whoever chose them.
      known: new Map([...allowed.map((name) => [name, z.looseObject({})] as const), ...builtIn.known]),
      specs: [...specs, ...builtIn.specs],
    },
    pieces: [{ source: item.name, data: item.data }],
  };
}
