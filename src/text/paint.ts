import { stripVTControlCharacters, styleText } from "node:util";

export type Style = "bold" | "dim" | "red" | "green" | "yellow" | "cyan";
export type Paint = (style: Style, text: string) => string;

export const noColour: Paint = (_style, text) => text;
export const colour: Paint = (style, text) => styleText(style, text, { validateStream: false });

/** Makes untrusted text safe to print: it cannot move the cursor, recolour the screen or reorder a line. */
export function printable(text: string): string {
  return replaceControls(stripVTControlCharacters(text));
}

/** Makes text safe to print without dropping any. In a diff, the text inside an escape sequence is code too. */
export function replaceControls(text: string): string {
  return text.replaceAll("\r\n", "\n").replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, "\ufffd");
}

/** Makes text safe to print on one line of at most `width` characters. */
export function oneLine(text: string, width = 100): string {
  const characters = [
    ...printable(text.slice(0, width * 8))
      .replace(/\s+/g, " ")
      .trim(),
  ];
  return characters.length <= width ? characters.join("") : `${characters.slice(0, width - 1).join("")}…`;
}
