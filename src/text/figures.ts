export function short(count: number): string {
  return count.toLocaleString("en", { notation: "compact" });
}

export function dollars(amount: number): string {
  return `$${amount.toLocaleString("en", { minimumFractionDigits: 2, maximumFractionDigits: amount < 1 ? 4 : 2 })}`;
}

/** In local time, to the minute. */
export function when(at: string | number): string {
  // Not by `Intl`, whose first call costs 25 ms, and which a resumed run would wait for.
  const date = new Date(at);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16).replace("T", " ");
}
