import { oneLine, type Paint, printable } from "../paint.ts";
import type { Block, Line, Row } from "./blocks.ts";

const WIDTH = 500;
const CELL_WIDTH = 100;
const PLOT_WIDTH = 20;

export function documentText(blocks: readonly Block[], paint: Paint): string {
  const painted = ({ text, style }: Line): string =>
    style ? paint(style, oneLine(text, WIDTH)) : oneLine(text, WIDTH);
  const labelled = (label: string, lines: readonly string[]): string[] =>
    label ? [`  ${painted({ text: label })}`, ...lines.map((line) => `    ${line}`)] : lines.map((line) => `  ${line}`);
  const linesOf = (block: Block): string[] => {
    switch (block.is) {
      case "title":
        return [paint("bold", painted(block))];
      case "section":
        return ["", paint("bold", `━━ ${painted(block)}`)];
      case "entry":
        return ["", paint("bold", painted(block))];
      case "text":
        return [`  ${painted(block)}`];
      case "command":
        return [`  ${paint("bold", "Next:")} ${printable(block.text).replaceAll("\n", "\n        ")}`];
      case "quote":
        return labelled(
          block.label,
          printable(block.text)
            .split("\n")
            .map((line) => `${paint("dim", "│")} ${line}`),
        );
      case "list":
        return labelled(block.label, block.items.map(painted));
      case "table":
        return ["", ...labelled("", tableLines([{ cells: block.head, style: "dim" }, ...block.rows], paint))];
    }
  };
  return blocks.flatMap(linesOf).join("\n");
}

function tableLines(rows: readonly Row[], paint: Paint): string[] {
  const texts = rows.map(({ cells }) => cells.map((cell) => oneLine(cell, CELL_WIDTH)));
  const width = (column: number): number => Math.max(...texts.map((cells) => cells[column]?.length ?? 0));
  return rows.map(({ style, estimate }, index) => {
    const cells = texts[index]?.map((cell, column) => cell.padEnd(width(column))) ?? [];
    const line = [...cells, estimate ? plot(estimate) : ""].join("  ").trimEnd();
    return style ? paint(style, line) : line;
  });
}

function plot({ value, low, high }: NonNullable<Row["estimate"]>): string {
  const at = (share: number): number => Math.round(share * PLOT_WIDTH);
  const sign = (place: number): string =>
    place === at(value) ? "●" : place >= at(low) && place <= at(high) ? "─" : "·";
  return Array.from({ length: PLOT_WIDTH + 1 }, (_, place) => sign(place)).join("");
}
