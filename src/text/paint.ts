import { stripVTControlCharacters, styleText } from "node:util";

export type Style = "bold" | "dim" | "red" | "green" | "yellow" | "cyan";
export type Paint = (style: Style, text: string) => string;

export const noColour: Paint = (_style, text) => text;
export const colour: Paint = (style, text) => styleText(style, text, { validateStream: false });

/** Text from a model, a file or a command, unable to move the cursor, recolour the screen or reorder a line. */
export function inert(text: string): string {
  return visible(stripVTControlCharacters(text));
}

/** As harmless, but it drops nothing. In a diff, what an escape sequence encloses is code like any other. */
export function visible(text: string): string {
  return text.replaceAll("\r\n", "\n").replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, "\ufffd");
}

/** The same on one line of at most `width` characters. */
export function oneLine(text: string, width = 100): string {
  const letters = [
    ...inert(text.slice(0, width * 8))
      .replace(/\s+/g, " ")
      .trim(),
  ];
  return letters.length <= width ? letters.join("") : `${letters.slice(0, width - 1).join("")}…`;
}
