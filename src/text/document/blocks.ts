import type { Style } from "../paint.ts";

export interface Line {
  readonly text: string;
  readonly style?: Style;
}

/** A document is a list of blocks, which render as terminal text, Markdown or HTML. All their text is untrusted. */
export type Block =
  | ({ readonly is: "title" | "section" | "entry" | "text" } & Line)
  | { readonly is: "command"; readonly text: string }
  | { readonly is: "quote"; readonly label: string; readonly text: string }
  | { readonly is: "list"; readonly label: string; readonly items: readonly Line[] }
  | { readonly is: "table"; readonly head: readonly string[]; readonly rows: readonly Row[] };

export interface Row {
  readonly cells: readonly string[];
  readonly style?: Style;
  /** These fractions from 0 to 1 are plotted beside the cells. */
  readonly estimate?: { readonly value: number; readonly low: number; readonly high: number };
}

export function list(label: string, items: readonly Line[]): Block[] {
  return items.length > 0 ? [{ is: "list", label, items }] : [];
}
