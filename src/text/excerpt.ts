/** Keeps the start of an output and a longer part of its end, where test runners print their summary. */
export function excerpt(text: string, maxChars = 1500): string {
  const whole = text.trim();
  if (whole.length <= maxChars) return whole;
  const headChars = Math.floor(maxChars / 3);
  return `${whole.slice(0, headChars)}\n[...]\n${whole.slice(headChars - maxChars)}`;
}

/** Formats items as "a, b, c and 4 more". */
export function listed(items: readonly string[], maxItems = 3): string {
  const shown = items.slice(0, maxItems).join(", ");
  return items.length > maxItems ? `${shown} and ${items.length - maxItems} more` : shown;
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}
