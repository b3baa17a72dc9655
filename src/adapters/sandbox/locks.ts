import { once } from "node:events";
import { createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { fingerprint } from "../../domain/hash.ts";

const RETRY_MS = 100;
const queues = new Map<string, Promise<unknown>>();

/** Runs the work under a named lock within this process. Waiters are served in order. */
export async function withLock<T>(name: string, signal: AbortSignal, work: () => Promise<T>): Promise<T> {
  signal.throwIfAborted();
  const before = queues.get(name) ?? Promise.resolve();
  let leave = (): void => {};
  const left = new Promise<void>((resolve) => {
    leave = resolve;
  });
  const last = before.then(() => left);
  queues.set(name, last);
  void last.then(() => queues.get(name) === last && queues.delete(name));
  signal.addEventListener("abort", leave);
  try {
    await Promise.race([before, left]);
    signal.removeEventListener("abort", leave);
    signal.throwIfAborted();
    return await work();
  } finally {
    leave();
  }
}

/** Locks across all Belay processes, using an abstract socket, which Linux frees when its holder dies. */
export function withMachineLock<T>(name: string, signal: AbortSignal, work: () => Promise<T>): Promise<T> {
  return withLock(name, signal, async () => {
    if (process.platform !== "linux") return work();
    const lock = createServer((client) => client.destroy());
    for (;;) {
      try {
        await once(lock.listen(`\0belay-${fingerprint(name)}`), "listening");
        break;
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== "EADDRINUSE") throw error;
        await sleep(RETRY_MS);
        signal.throwIfAborted();
      }
    }
    return work().finally(() => lock.close());
  });
}
