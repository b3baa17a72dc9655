import { useEffect, useState } from "react";
import type { Run } from "../../domain/run.ts";
import type { PageAction } from "../views.ts";

const authorization = `Bearer ${new URLSearchParams(location.search).get("token")}`;
const GONE = "Belay does not answer. Start belay ui again, and open the address that it prints.";

async function ask<T>(path: string, init: RequestInit): Promise<T> {
  const response = await fetch(`/api/${path}`, { ...init, headers: { authorization } }).catch(() => undefined);
  if (!response) throw new Error(GONE);
  const { error, ...value } = await response
    .json()
    .catch(() => ({ error: { message: response.statusText, next: "" } }));
  if (error) throw new Error(`${error.message} ${error.next}`);
  return value;
}

/** The server refuses it unless the run still stands as in `seen`. Gives the run to look at next. */
export async function order(seen: Run, act: PageAction, text?: string): Promise<string> {
  const body = JSON.stringify({ act, text, seen: { status: seen.status, pending: seen.pending?.id ?? null } });
  return (await ask<{ run: string }>(`runs/${seen.run}`, { method: "POST", body })).run;
}

export interface Fetched<T> {
  readonly value?: T;
  readonly error?: string;
}

/** Asks again when `version` changes, and every `everyMs`. The last value stays while it does, and beside an error. */
export function useFetched<T>(path: string, version: string, everyMs?: number): Fetched<T> {
  const [fetched, setFetched] = useState<Fetched<T>>({});
  useEffect(() => {
    const stop = new AbortController();
    let timer: ReturnType<typeof setTimeout> | undefined;
    const look = async (): Promise<void> => {
      const next = await ask<T>(path, { signal: stop.signal }).then(
        (value) => ({ value, error: undefined }),
        (error: Error) => ({ error: error.message }),
      );
      if (stop.signal.aborted) return;
      setFetched((last) => ({ ...last, ...next }));
      if (everyMs) timer = setTimeout(look, everyMs);
    };
    void look();
    return () => {
      stop.abort();
      clearTimeout(timer);
    };
  }, [path, version, everyMs]);
  return fetched;
}
