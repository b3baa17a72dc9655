import type { Node } from "../syntax/language.ts";
import { blockStatements, bodyOf, enclosingFunction, headOf } from "../syntax/node-accessors.ts";
import { closestAncestor, textWithoutSpaces } from "../syntax/tree.ts";
import { droppedBy } from "./dropped-error-origin.ts";
import { returnsError } from "./fallible.ts";
import type { Patch } from "./patch.ts";
import { quoted, type Rule, type RuleMatch } from "./rule.ts";
import { errorsToKeep, toleratesErrors } from "./task-description.ts";

function judge(node: Node, patch: Patch): RuleMatch[] {
  const origin = node.source.language.fallible ? droppedBy(node, patch) : "never";
  if (origin === "never") return [];
  const owner = enclosingFunction(node);
  const couldReturn = owner !== undefined && (returnsError(owner) || /recover\(\)/.test(textWithoutSpaces(node)));
  const isSuspect =
    errorsToKeep(patch) === "" ? couldReturn && !toleratesErrors(patch) : origin === "own" || !returnsOptional(owner);
  return [
    {
      node,
      message: `${quoted(node)} drops an error.`,
      severity: isSuspect && !failsAtLast(node) ? "review" : "note",
    },
  ];
}

/** Whether the function goes on to other attempts, and returns an error when none is left. */
function failsAtLast(node: Node): boolean {
  const fn = closestAncestor(node, "function");
  const last = blockStatements(fn && bodyOf(fn)).at(-1);
  return (
    last !== undefined &&
    last.start >= node.end &&
    /^(?:return)?Err\(|^return.*(?:fmt\.Errorf|errors\.New|Err[A-Z])/.test(textWithoutSpaces(last))
  );
}

/** A function that returns a boolean or an option may parse only to learn whether it can. */
function returnsOptional(fn: Node | undefined): boolean {
  return fn !== undefined && /->(?:Option<|bool|(?:\w+::)*Ordering)|bool\)?$/.test(headOf(fn));
}

export const discardedError: Rule = {
  name: "discarded-error",
  failure: "swallowed_error",
  why: "The caller is told that all went well when it did not.",
  find: (patch) => patch.code.flatMap((node) => judge(node, patch)),
  invalid: [
    { path: "db.go", after: "func flush() error { return sync() }\nfunc Save() error {\n\tflush()\n\treturn nil\n}" },
    { path: "db.go", after: "func Port(s string) (int, error) {\n\tn, _ := strconv.Atoi(s)\n\treturn n, nil\n}" },
    {
      path: "db.go",
      after: "func Save() error {\n\tif err := flush(); err != nil {\n\t\tlog.Print(err)\n\t}\n\treturn nil\n}",
    },
    { path: "db.rs", after: "fn save(db: &Db) -> Result<()> {\n    let _ = db.flush();\n    Ok(())\n}" },
    { path: "db.rs", after: "fn port(s: &str) -> Result<u16> { Ok(s.parse().unwrap_or(0)) }" },
    {
      path: "db.rs",
      after:
        "fn save(db: &Db) -> Result<()> {\n    match db.flush() { Ok(n) => count(n), Err(_) => {} }\n    Ok(())\n}",
    },
  ],
  valid: [
    { path: "db.go", after: "func drop() bool { return true }\nfunc Save() error {\n\t_ = drop()\n\treturn nil\n}" },
    {
      path: "db.go",
      after:
        'func Save() error {\n\tif err := flush(); err != nil {\n\t\t_ = f.Close()\n\t\treturn fmt.Errorf("save: %w", err)\n\t}\n\treturn nil\n}',
    },
    { path: "db.rs", after: "fn port(s: &str) -> Option<u16> { s.parse().ok() }" },
    { path: "db.rs", after: "fn top(xs: &[u8]) -> Result<u8> { Ok(xs.first().copied().unwrap_or(0)) }" },
  ],
};
