import type { Clock } from "../domain/ports/clock.ts";
import type { Files, Host } from "../domain/ports/host.ts";
import type { Model } from "../domain/ports/model.ts";
import type { Sandbox } from "../domain/ports/sandbox.ts";
import type { Store } from "../domain/ports/store.ts";
import type { Effects } from "./workflow.ts";

interface Ports {
  store: Store;
  clock: Clock;
  model: Model;
  sandbox: Sandbox;
  host: Host;
  files: Files;
  effects: Effects;
}

/** Each function is given the real port, and returns the one that a simulation uses in its place. */
export type PortOverrides = { readonly [Name in keyof Ports]?: (real: Ports[Name]) => Ports[Name] };

/** Wraps a real port in the caller's overrides, with the last one outermost. */
export function withPortOverrides<Name extends keyof Ports>(
  { overrides = [] }: { readonly overrides?: readonly PortOverrides[] },
  name: Name,
  real: Ports[Name],
): Ports[Name] {
  return overrides.reduce((inner, override) => override[name]?.(inner) ?? inner, real);
}
