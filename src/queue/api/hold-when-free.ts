import type { Ownership } from "../../domain/ports/store.ts";

const RETRY_MS = 5000;

/** Takes a lock whenever no other process holds it, until the returned function is called. */
export async function holdWhenFree(ownership: Ownership, name: string): Promise<() => Promise<void>> {
  let held = Promise.resolve(await ownership.acquire(name));
  const timer = setInterval(() => {
    held = held
      .then(async (release) => release ?? ((await ownership.isOwned(name)) ? undefined : ownership.acquire(name)))
      .catch(() => undefined);
  }, RETRY_MS);
  return async () => {
    clearInterval(timer);
    (await held)?.();
  };
}
