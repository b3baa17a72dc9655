/** Quotes the text as one word for a POSIX shell. */
export function quote(word: string): string {
  return `'${word.replaceAll("'", `'\\''`)}'`;
}

/** Like `quote`, but leaves a plain word as it is, for a command that a person reads. */
export function quoteIfNeeded(word: string): string {
  return /^[\w./:@,+-]+$/.test(word) ? word : quote(word);
}
