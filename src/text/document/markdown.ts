import { escapeMarkdown, fenced } from "../markdown.ts";
import { printable } from "../paint.ts";
import type { Block } from "./blocks.ts";

const HASHES = { title: "# ", section: "## ", entry: "### ", text: "" };

export function documentMarkdown(blocks: readonly Block[]): string {
  return blocks.flatMap(paragraphsOf).join("\n\n");
}

function paragraphsOf(block: Block): string[] {
  const verbatim = (text: string): string => fenced(printable(text).split("\n")).join("\n");
  switch (block.is) {
    case "command":
      return ["**Next**", verbatim(block.text)];
    case "quote":
      return [`**${escapeMarkdown(block.label)}**`, verbatim(block.text)];
    case "list":
      return [
        ...(block.label ? [`**${escapeMarkdown(block.label)}**`] : []),
        block.items.map(({ text }) => `- ${escapeMarkdown(text)}`).join("\n"),
      ];
    case "table": {
      const line = (cells: readonly string[]): string => `| ${cells.map(escapeMarkdown).join(" | ")} |`;
      return [
        [
          line(block.head),
          `|${" --- |".repeat(block.head.length)}`,
          ...block.rows.map(({ cells }) => line(cells)),
        ].join("\n"),
      ];
    }
    default:
      return [HASHES[block.is] + escapeMarkdown(block.text)];
  }
}
