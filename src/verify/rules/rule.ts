import type { Failure, Severity } from "../../domain/verdict.ts";
import type { Node } from "../syntax/language.ts";
import { textOf, tidy } from "../syntax/tree.ts";
import type { Patch } from "./patch.ts";

export interface RuleMatch {
  readonly node: Node;
  readonly message: string;
  /** `review` unless given. */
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
  /** Each must be sent to review. */
  readonly invalid: readonly Example[];
  /** Each may get a note at most. */
  readonly valid: readonly Example[];
}

/** A node's text, as a message quotes it. */
export function quoted(node: Node): string {
  return `\`${tidy(textOf(node), 80)}\``;
}
