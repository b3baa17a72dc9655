const CUT = " […]";

/** Tracks the bytes left for part of a prompt. Items are measured as JSON, which is larger than any plainer layout. */
export class ByteBudget {
  #left: number;

  constructor(bytes: number) {
    this.#left = bytes;
  }

  /** Takes each item that fits, in order, and leaves `reserved` bytes alone. */
  take<T>(items: readonly T[], reserved = 0): T[] {
    return items.filter((item) => {
      const fits = sizeOf(item) <= this.#left - reserved;
      if (fits) this.#left -= sizeOf(item);
      return fits;
    });
  }

  /** Takes `make(text)`, cutting the text to its longest prefix that fits. */
  takeCut<T>(text: string, make: (text: string) => T): T | undefined {
    const start = (length: number): T => make(text.slice(0, length).replace(/\p{Cs}$/u, "") + CUT);
    if (sizeOf(make(text)) <= this.#left) return this.take([make(text)])[0];
    let [fits, tooLong] = [0, Math.min(text.length, this.#left)];
    while (tooLong - fits > 1) {
      const middle = Math.floor((fits + tooLong) / 2);
      if (sizeOf(start(middle)) <= this.#left) fits = middle;
      else tooLong = middle;
    }
    return fits > 0 ? this.take([start(fits)])[0] : undefined;
  }
}

export function sizeOf(item: unknown): number {
  return Buffer.byteLength(JSON.stringify(item)) + ",".length;
}
