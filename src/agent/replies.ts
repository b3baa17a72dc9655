import { z } from "zod";
import type { ModelReply, RawCall } from "../domain/ports/model.ts";
import { printedCalls } from "./printed-calls.ts";
import { coerceToSchema, isRecord, normaliseName, parseJson } from "./repair-arguments.ts";

type ParsedArguments = { readonly args: Record<string, unknown> } | { readonly problem: string };

/** `raw` holds the arguments as the model sent them. A `problem` is a message for the model. */
export type ReadCall = { readonly name: string; readonly raw: string; readonly repairs: string[] } & ParsedArguments;

interface ToolSchemas {
  readonly known: ReadonlyMap<string, z.ZodType>;
  readonly offered: readonly string[];
}

const MAX_NAME_LENGTH = 64;
const MAX_LISTED_ISSUES = 5;
const CUT_OFF = "The reply hit the output limit, so this call was not run. Send less at a time, in smaller edits.";
const NOT_JSON = "The arguments are not one complete JSON object, so this call was not run. Send it again, whole.";

/** The calls of a reply, parsed and checked. Text is searched for calls only when the reply has no real ones. */
export function readCalls(reply: ModelReply, tools: ToolSchemas): ReadCall[] {
  const read = (call: RawCall, repairs: string[]): ReadCall => {
    const name = toolNamed(call.name, tools);
    if (name !== call.name && tools.known.has(name)) repairs.push(`read the tool's name as ${name}`);
    const reading = reply.cutOff ? { problem: CUT_OFF } : readArguments({ name, args: call.args }, tools, repairs);
    return { name, raw: call.args, repairs, ...reading };
  };
  if (reply.rambled) return [];
  if (reply.calls.length > 0) return reply.calls.map((call) => read(call, []));
  return printedCalls(reply.text)
    .filter((call) => tools.offered.includes(toolNamed(call.name, tools)))
    .map((call) => read(call, ["read a call that was printed as text"]));
}

/** Servers leave markup stuck to names, as in `functions.search` and `search<|channel|>commentary`. */
function toolNamed(given: string, { known }: ToolSchemas): string {
  if (known.has(given)) return given;
  const bare = given.replace(/^\s*(?:<\|?\w+\|?>\s*|<?function=|\w+[.:](?=[a-z]))*/i, "");
  const word = normaliseName(/[\w-]+/.exec(bare)?.[0] ?? "");
  return [...known.keys()].find((name) => normaliseName(name) === word) ?? given.slice(0, MAX_NAME_LENGTH);
}

function readArguments({ name, args }: RawCall, tools: ToolSchemas, repairs: string[]): ParsedArguments {
  const schema = tools.known.get(name);
  if (!schema) return { problem: `There is no tool ${JSON.stringify(name)}. Use one of: ${tools.offered.join(", ")}.` };
  const given = args.trim() === "" ? {} : parseJson(args, repairs);
  if (given === undefined) return { problem: NOT_JSON };
  let result = schema.safeParse(given);
  // A lenient schema silently drops a misspelt optional field, so that case is repaired too.
  if (!result.success || dropsFields(given, result.data)) {
    result = schema.safeParse(coerceToSchema(given, schema, repairs), { error: missingField });
  }
  if (result.success) return isRecord(result.data) ? { args: result.data } : { problem: NOT_JSON };
  const faults = result.error.issues
    .slice(0, MAX_LISTED_ISSUES)
    .map(({ path, message }) => (path.length > 0 ? `${z.core.toDotPath(path)}: ${message}` : message));
  return { problem: `The arguments of ${name} are wrong. ${faults.join("; ")}.` };
}

function dropsFields(given: unknown, parsed: unknown): boolean {
  return isRecord(given) && isRecord(parsed) && Object.keys(given).some((key) => !(key in parsed));
}

const missingField: z.core.$ZodErrorMap = (issue) => (issue.input === undefined ? "is missing" : undefined);
