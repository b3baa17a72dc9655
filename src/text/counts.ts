import { BelayError } from "../domain/error.ts";

export function checkCount(flag: string, count: number, most: number): void {
  if (!(Number.isInteger(count) && count >= 1 && count <= most))
    throw new BelayError("usage", "usage", `${flag} is out of range.`, `Give 1 to ${most}.`);
}
