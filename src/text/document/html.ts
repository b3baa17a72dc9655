import { printable } from "../paint.ts";
import type { Block, Line, Row } from "./blocks.ts";

const TAGS = { title: "h1", section: "h2", entry: "h3", text: "p" };

const STYLE = `
:root { color-scheme: light dark; --dim: light-dark(#5b6470, #9aa4b2); --line: light-dark(#d8dde3, #30363d); }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 56rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere; }
h1 { font-size: 1.5rem; } h2 { font-size: 1.2rem; margin: 2.5rem 0 1rem; }
h3 { font-size: 1rem; margin: 1.25rem 0 .25rem; padding-top: 1.25rem; border-top: 1px solid var(--line); }
p, ul, pre { margin: .25rem 0; } ul { padding-left: 1.25rem; }
h4 { font-size: .85rem; font-weight: 600; margin: .75rem 0 0; color: var(--dim); }
pre { font: 13px/1.5 ui-monospace, monospace; white-space: pre-wrap; padding: .4rem .75rem; border-left: 3px solid var(--line); }
.command { border: 0; border-radius: 6px; background: light-dark(#f0f2f5, #21262d); margin: .5rem 0; }
table { border-collapse: collapse; margin: 1rem 0; font-variant-numeric: tabular-nums; }
th, td { text-align: left; padding: .15rem 1rem .15rem 0; } th { color: var(--dim); border-bottom: 1px solid var(--line); }
svg { display: block; fill: currentColor; stroke: currentColor; stroke-width: 3; } .scale { stroke: var(--line); stroke-width: 1; }
.dim { color: var(--dim); } .bold { font-weight: 600; } .cyan { color: light-dark(#0b63c5, #79b8ff); }
.green { color: light-dark(#116329, #56d364); } .red { color: light-dark(#b3202c, #ff8b85); }
.yellow { color: light-dark(#835400, #e3b341); }`;

/** Renders one self-contained page with no script. Its content security policy forbids loading anything. */
export function documentHtml(blocks: readonly Block[]): string {
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Belay report</title>
<style>${STYLE}</style>
<main>
${blocks.map(elementOf).join("\n")}
</main>
</html>`;
}

function elementOf(block: Block): string {
  switch (block.is) {
    case "command":
      return `<pre class="command">${escaped(block.text)}</pre>`;
    case "quote":
      return `${tagged("h4", { text: block.label })}${tagged("pre", block)}`;
    case "list":
      return `${block.label && tagged("h4", { text: block.label })}<ul>${block.items.map((item) => tagged("li", item)).join("")}</ul>`;
    case "table":
      return `<table><tr>${block.head.map((text) => tagged("th", { text })).join("")}</tr>${block.rows.map(rowOf).join("")}</table>`;
    default:
      return tagged(TAGS[block.is], block);
  }
}

function rowOf({ cells, style, estimate }: Row): string {
  const plot = estimate ? `<td>${plotOf(estimate)}</td>` : "";
  return `<tr>${cells.map((text) => tagged("td", { text, style })).join("")}${plot}</tr>`;
}

/** Draws a dot and its interval, on a scale from 0 to 100%. */
function plotOf({ value, low, high }: NonNullable<Row["estimate"]>): string {
  const x = (share: number): number => Math.round(6 + share * 240);
  const ticks = [0, 0.25, 0.5, 0.75, 1].map((share) => `M${x(share)} 0v20`).join("");
  const marks = `<path class="scale" d="${ticks}"/><path d="M${x(low)} 10H${x(high)}"/><circle cx="${x(value)}" cy="10" r="3"/>`;
  return `<svg class="cyan" width="252" height="20" aria-hidden="true">${marks}</svg>`;
}

function tagged(tag: string, { text, style }: Line): string {
  return `<${tag}${style ? ` class="${style}"` : ""}>${escaped(text)}</${tag}>`;
}

function escaped(text: string): string {
  return printable(text).replace(/[&<>"']/g, (sign) => `&#${sign.charCodeAt(0)};`);
}
