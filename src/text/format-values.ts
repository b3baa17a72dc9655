export function compactNumber(count: number): string {
  return count.toLocaleString("en", { notation: "compact" });
}

export function dollars(amount: number): string {
  return `$${amount.toLocaleString("en", { minimumFractionDigits: 2, maximumFractionDigits: amount < 1 ? 4 : 2 })}`;
}

/** Formats a timestamp in local time, to the minute. */
export function localTime(at: string | number): string {
  // This avoids `Intl`, whose first call takes 25 ms and would delay a resumed run.
  const date = new Date(at);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16).replace("T", " ");
}
