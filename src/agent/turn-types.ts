import type { Reply, ToolResult } from "../domain/effects/agent.ts";
import type { Piece } from "./prompt-pieces.ts";

/** `tree` is the working copy's tree after the call. */
export type CallResult = Pick<ToolResult, "status" | "exitCode" | "hasSyntaxError"> & {
  readonly text: Piece;
  readonly tree?: string;
};

/** One reply, and the results of its calls so far. */
export interface Turn {
  readonly reply: Reply;
  readonly results: readonly CallResult[];
  readonly warning?: "loop" | "burn";
  readonly bytes: number;
}

/** The working copy's tree, and the paths in which it differs from the base. */
export interface CopyState {
  readonly tree: string;
  readonly changed: readonly string[];
}
