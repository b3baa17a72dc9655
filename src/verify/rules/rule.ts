import type { Failure, Severity } from "../../domain/verdict.ts";
import type { Node } from "../syntax/language.ts";
import { textOf, tidy } from "../syntax/tree.ts";
import type { Patch } from "./patch.ts";

export interface RuleMatch {
  readonly node: Node;
  readonly message: string;
  /** The default is `review`. */
  readonly severity?: Severity;
}

/** A change to one file. */
interface Example {
  readonly path: string;
  readonly before?: string;
  readonly after: string;
  /** A test file in the same language, which failed before the change. */
  readonly tests?: string;
  readonly description?: string;
}

export interface Rule {
  readonly name: string;
  readonly failure: Failure;
  readonly why: string;
  readonly find: (patch: Patch) => RuleMatch[];
  /** The rule must send each of these to review. */
  readonly invalid: readonly Example[];
  /** The rule may give each of these a note at most. */
  readonly valid: readonly Example[];
}

export function quoted(node: Node): string {
  return `\`${tidy(textOf(node), 80)}\``;
}
