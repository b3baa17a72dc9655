import { useEffect, useSyncExternalStore } from "react";

export function useMedia(query: string): boolean {
  const subscribe = (onChange: () => void): (() => void) => listen(matchMedia(query), "change", onChange);
  return useSyncExternalStore(subscribe, () => matchMedia(query).matches);
}

/** Returns the run that the URL names. Keeping the choice there makes Back and reloading work. */
export function useChosenRun(): string {
  const subscribe = (onChange: () => void): (() => void) => listen(window, "hashchange", onChange);
  return useSyncExternalStore(subscribe, () => /^#(\w+)$/.exec(location.hash)?.[1] ?? "");
}

export function choose(run: string): void {
  location.hash = run;
}

/** Binds single-key shortcuts, which are off while the user types or a dialog is open. */
export function useKeys(keys: Readonly<Record<string, () => void>>): void {
  useEffect(() =>
    listen(window, "keydown", (event) => {
      const { key, ctrlKey, metaKey, altKey, target } = event as KeyboardEvent;
      const isBusy = (target as Element).closest("input, textarea") || document.querySelector("[role=dialog]");
      if (ctrlKey || metaKey || altKey || isBusy || !Object.hasOwn(keys, key)) return;
      event.preventDefault();
      keys[key]?.();
    }),
  );
}

function listen(target: EventTarget, type: string, listener: (event: Event) => void): () => void {
  target.addEventListener(type, listener);
  return () => target.removeEventListener(type, listener);
}
