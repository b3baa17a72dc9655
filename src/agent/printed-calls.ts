import type { RawCall } from "../domain/ports/model.ts";
import { isRecord, parseJson } from "./repair-arguments.ts";

/** `<function=NAME>`, Mistral's `[TOOL_CALLS]NAME[ARGS]`, or the start of a JSON object. */
const OPENING = /<function=([^\s<>]{1,80})>|\[TOOL_CALLS\]\s?(\w{1,80})(?:\[ARGS\])?(?=\{)|\{\s*"/g;
const PARAMETER = /<parameter=([^\s<>]{1,80})>(?:\r?\n)?/;
/** If a sentence continues after a call, the model is only talking about that call. */
const SENTENCE_GOES_ON = /^[`.,]?[ \t]*[\p{L}(]/u;

/**
 * Finds the calls that a small model printed as text. An unterminated call is returned with arguments that do not
 * parse, and nothing inside it counts as a call.
 */
export function printedCalls(text: string): RawCall[] {
  const calls: RawCall[] = [];
  const openings = new RegExp(OPENING);
  for (let opening = openings.exec(text); opening; opening = openings.exec(text)) {
    const [, tagged, marked] = opening;
    const start = tagged || marked ? openings.lastIndex : opening.index;
    const end = tagged ? text.indexOf("</function>", start) : endOfObject(text, start);
    const body = text.slice(start, end < 0 ? undefined : end);
    if (tagged) calls.push({ name: tagged, args: end < 0 ? opening[0] + body : taggedArguments(body) });
    else if (marked) calls.push({ name: marked, args: body });
    else if (end < 0 || !SENTENCE_GOES_ON.test(text.slice(end, end + 8))) calls.push(...callsIn(body));
    if (end < 0) break;
    openings.lastIndex = end;
  }
  return calls;
}

function endOfObject(text: string, start: number): number {
  let [depth, quoted] = [0, false];
  for (let at = start; at < text.length; at++) {
    const character = text[at];
    if (character === "\\") at++;
    else if (character === '"') quoted = !quoted;
    else if (!quoted && character === "{") depth++;
    else if (!quoted && character === "}" && --depth === 0) return at + 1;
  }
  return -1;
}

/** Llama puts JSON between the tags, and Qwen a `<parameter=NAME>` tag for each field. */
function taggedArguments(body: string): string {
  const [, ...parts] = body.split(PARAMETER);
  if (parts.length === 0) return body;
  const fields: [string, string][] = [];
  for (let at = 0; at < parts.length; at += 2) {
    const [name = "", value = ""] = parts.slice(at, at + 2);
    const end = value.lastIndexOf("</parameter>");
    if (end < 0) return body;
    fields.push([name, value.slice(0, end).replace(/\r?\n$/, "")]);
  }
  return JSON.stringify(Object.fromEntries(fields));
}

function callsIn(json: string): RawCall[] {
  const parsed = parseJson(json, []);
  if (!isRecord(parsed)) {
    const name = /"(?:name|tool)"\s*:\s*"([^"]{1,80})"/.exec(json)?.[1];
    return name ? [{ name, args: json }] : [];
  }
  return (Array.isArray(parsed.tool_calls) ? parsed.tool_calls : [parsed]).filter(isRecord).flatMap((outer) => {
    const { name, tool, function: named, ...rest } = isRecord(outer.function) ? outer.function : outer;
    const called = name ?? tool ?? named;
    const args = rest.arguments ?? rest.parameters ?? rest.args ?? rest.input ?? rest;
    // A model that recites a tool's definition is not calling it.
    if (typeof called !== "string" || "description" in rest) return [];
    return [{ name: called, args: typeof args === "string" ? args : JSON.stringify(args) }];
  });
}
