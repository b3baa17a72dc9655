import { BelayError } from "../domain/error.ts";

export function validateCount(flag: string, count: number, max: number): void {
  if (!(Number.isInteger(count) && count >= 1 && count <= max))
    throw new BelayError(
      "usage",
      "usage",
      `${flag} must be an integer from 1 to ${max} (got "${count}").`,
      "Give such a number, or leave the flag out.",
    );
}
