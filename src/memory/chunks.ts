import type { Chunk, IndexedChunk } from "../domain/ports/search.ts";
import { redact } from "../policy/redact.ts";
import { termsOf } from "./terms.ts";

/** A chunk ends at a heading, at the first blank line after `ENOUGH` characters, and at the latest after `MOST`. */
const ENOUGH = 400;
const MOST = 1000;
const PIECE = new RegExp(`.{1,${MOST}}(?:\\s|$)|.{1,${MOST}}`, "gsu");
const HEADING = /^(?:#{1,6}|={1,6}) /;

/** The lines of a file, whatever its line ends and byte-order mark; undefined if it is not text. */
export function linesOf(content: Uint8Array): string[] | undefined {
  if (content.includes(0)) return undefined;
  const text = new TextDecoder().decode(content);
  return text.replace(/(?:\r\n?|\n)$/, "").split(/\r\n?|\n/);
}

/** Secrets are taken out here, so the index never holds one. */
export function chunksOf(lines: readonly string[], secrets: readonly string[]): IndexedChunk[] {
  const chunks: Chunk[] = [];
  let open: Chunk | undefined;
  for (const [index, line] of withoutSecrets(lines, secrets).entries()) {
    if (line.trim() === "") continue;
    const at = index + 1;
    for (const piece of line.length > MOST ? (line.match(PIECE) ?? []) : [line]) {
      if (open && continues(open, piece, at)) {
        open = { from: open.from, to: at, text: open.text + "\n".repeat(Math.min(at - open.to, 2)) + piece };
      } else {
        if (open) chunks.push(open);
        open = { from: at, to: at, text: piece };
      }
    }
  }
  if (open) chunks.push(open);
  return chunks.map((chunk) => ({ ...chunk, terms: termsOf(chunk.text).all }));
}

function continues({ from, to, text }: Chunk, piece: string, at: number): boolean {
  if (text.length + piece.length > MOST) return false;
  if (HEADING.test(piece)) return from === to && HEADING.test(text);
  return at === to + 1 || text.length < ENOUGH;
}

/** A redacted private key takes one line, so blank lines are added to keep the line numbers right. */
function withoutSecrets(lines: readonly string[], secrets: readonly string[]): string[] {
  const hideBlock = (block: string): string => {
    const hidden = redact(block, secrets);
    return hidden + "\n".repeat(Math.max(0, block.split("\n").length - hidden.split("\n").length));
  };
  const text = lines
    .join("\n")
    .replace(/-----BEGIN (?:(?!-----BEGIN ).){0,16000}?-----END [A-Z ]{1,40}-----/gs, hideBlock);
  return redact(text, secrets).split("\n");
}
