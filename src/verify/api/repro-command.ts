import { quoteIfNeeded } from "../../domain/shell-quote.ts";
import type { CheckOptions } from "./options.ts";
import type { Trees } from "./trees.ts";

const COMMIT_DIGITS = 12;

/** Returns the command line for these options. Revisions are pinned, since branches move. */
export function reproCommand(options: CheckOptions, { base, head }: Trees): string {
  const flag = (name: string, values: string | readonly string[] = []): string[] =>
    [values].flat().flatMap((value) => [`--${name}`, quoteIfNeeded(value)]);
  return [
    "belay verify",
    ...flag("base", base.commit.slice(0, COMMIT_DIGITS)),
    ...flag("head", head?.slice(0, COMMIT_DIGITS)),
    ...flag("patch", options.patch),
    ...flag("task", options.task),
    ...flag("kind", options.kind),
    ...flag("check", options.checks),
    ...flag("scope", options.scope),
    ...flag("fixes", options.fixes),
    ...flag("waive", options.waive),
    ...flag("reason", options.reason),
    ...(options.deep ? ["--deep"] : []),
    ...(options.unsafeNoSandbox ? ["--unsafe-no-sandbox"] : []),
  ].join(" ");
}
