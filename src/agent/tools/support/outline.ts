import { linesThatFit } from "./answer.ts";

/** Lists every path if they fit, and otherwise the entries directly under `prefix`, with a count for each folder. */
export function outline(files: readonly string[], prefix: string, maxBytes: number): string {
  if (linesThatFit(files, maxBytes).length === files.length) return files.join("\n");
  const counts = new Map<string, number>();
  for (const path of files) {
    const top = path.slice(0, path.indexOf("/", prefix.length) + 1) || path;
    counts.set(top, (counts.get(top) ?? 0) + 1);
  }
  const entries = [...counts]
    .sort(([a], [b]) => Number(b.endsWith("/")) - Number(a.endsWith("/")))
    .map(([top, count]) => (top.endsWith("/") ? `${top} (${count} files)` : top));
  const shown = linesThatFit(entries, maxBytes);
  return [...shown, ...(shown.length < entries.length ? [`and ${entries.length - shown.length} more`] : [])].join("\n");
}
