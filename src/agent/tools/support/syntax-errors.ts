import { type ParseError, parse } from "jsonc-parser";
import type { Edit } from "../../../domain/effects/agent.ts";
import { firstSyntaxError, languageOf } from "../../../verify/syntax/parse.ts";
import type { ToolContext } from "../tool.ts";
import type { Answer } from "./answer.ts";

const MAX_FILES = 20;
const PYTHON_TIMEOUT_MS = 10_000;
/** Compiles its input without running it. The grammar accepts most wrong indentation, a common slip of small models. */
const COMPILE_PYTHON = `import sys
try: compile(sys.stdin.buffer.read(), "file", "exec")
except SyntaxError as error: print(error.lineno or 1, error.msg)`;

/** Adds to a tool's result the files that its edit broke, so that the agent need not run the tests to find out. */
export async function withSyntaxErrors(answer: Answer, toolContext: ToolContext): Promise<Answer> {
  const errors = answer.edit ? await brokenBy(answer.edit, toolContext) : [];
  return errors.length === 0
    ? answer
    : { ...answer, hasSyntaxError: true, note: `${answer.note} ${errors.join(" ")} Fix that first.` };
}

async function brokenBy({ tree, touched }: Edit, toolContext: ToolContext): Promise<string[]> {
  const { repository, grant } = toolContext.context;
  const paths = touched.filter((path) => languageOf(path) || path.endsWith(".json")).slice(0, MAX_FILES);
  if (paths.length === 0) return [];
  const errors = [];
  for (const [path, content] of await repository.read(tree, paths)) {
    const error = await errorIn(path, content, toolContext);
    if (!error) continue;
    // A file that did not parse on the base either uses syntax that the parser lacks.
    const original = (await repository.read(grant.base.tree, [path])).get(path);
    if (!original || !(await errorIn(path, original, toolContext)))
      errors.push(`Now ${path} does not parse (${error}).`);
  }
  return errors;
}

async function errorIn(path: string, content: Buffer, toolContext: ToolContext): Promise<string | undefined> {
  const text = new TextDecoder().decode(content);
  if (path.endsWith(".json")) return jsonError(text);
  const compiled = path.endsWith(".py") ? await compilePython(text, toolContext) : undefined;
  if (compiled !== undefined)
    return /^\d+ .*/m
      .exec(compiled)?.[0]
      .replace(/^(\d+) /, "line $1: ")
      .slice(0, 200);
  const line = firstSyntaxError(path, text);
  return line === undefined ? undefined : `line ${line}`;
}

function jsonError(text: string): string | undefined {
  const errors: ParseError[] = [];
  parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  return errors[0] && `line ${text.slice(0, errors[0].offset).split("\n").length}`;
}

/** Returns what the project's own Python printed, or undefined if Python did not run. */
async function compilePython(
  stdin: string,
  { context: { shell }, copy, signal }: ToolContext,
): Promise<string | undefined> {
  const { setting } = await shell.prepare(await copy.peek(), copy.tree, signal, { build: false });
  const argv = ["python3", "-I", "-S", "-W", "ignore", "-c", COMPILE_PYTHON];
  const { end, exitCode, output } = await shell.sandbox.run(
    { ...setting, timeoutMs: PYTHON_TIMEOUT_MS, argv, stdin },
    signal,
  );
  return end === "exited" && exitCode === 0 ? output : undefined;
}
