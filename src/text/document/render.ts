import type { Paint } from "../paint.ts";
import type { Block } from "./blocks.ts";
import { documentHtml } from "./html.ts";
import { documentMarkdown } from "./markdown.ts";
import { documentText } from "./text.ts";

export function renderDocument(blocks: readonly Block[], format: string | undefined, paint: Paint): string {
  if (format === "html") return documentHtml(blocks);
  return format === "markdown" ? documentMarkdown(blocks) : documentText(blocks, paint);
}
