import { diffArrays } from "diff";

const BOM = "\uFEFF";
/** Past this many differing lines, a file counts as new, and takes its commonest line ending throughout. */
const MAX_EDIT_LENGTH = 2000;

/**
 * Returns `content` with the details of `original` that a model cannot see: the byte-order mark, the ending of each
 * unchanged line, and whether the last line has one. A new line takes the ending of the line before it.
 */
export function preserveLineEndings(original: string, content: string): string {
  if (original === "" || content === "") return content;
  const bom = original.startsWith(BOM) ? BOM : "";
  const [old, fresh] = [linesOf(original), linesOf(content)];
  const usual =
    2 * old.filter(({ ending }) => ending === "\r\n").length > original.split("\n").length - 1 ? "\r\n" : "\n";
  const parts = diffArrays(
    old.map(({ text }) => text),
    fresh.map(({ text }) => text),
    { maxEditLength: MAX_EDIT_LENGTH },
  );

  const endings: string[] = [];
  let at = 0;
  for (const { added, removed, count } of parts ?? []) {
    const kept = added
      ? Array<string>(count).fill(endings.at(-1) || usual)
      : old.slice(at, at + count).map(({ ending }) => ending);
    if (!removed) for (const ending of kept) endings.push(ending);
    if (!added) at += count;
  }
  const isOpenEnded =
    old.at(-1)?.ending === "" && (fresh.at(-1)?.ending === "" || fresh.at(-1)?.text === old.at(-1)?.text);
  const ended = fresh.map(
    ({ text }, index) => text + (isOpenEnded && index === fresh.length - 1 ? "" : endings[index] || usual),
  );
  return bom + ended.join("");
}

function linesOf(file: string): { text: string; ending: string }[] {
  return file
    .replace(/^\uFEFF/, "")
    .split(/(?<=\n)/)
    .map((line) => {
      const text = line.replace(/\r?\n$/, "");
      return { text, ending: line.slice(text.length) };
    });
}
