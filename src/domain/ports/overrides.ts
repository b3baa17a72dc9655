import type { Clock } from "./clock.ts";
import type { Files, Host } from "./host.ts";
import type { Model } from "./model.ts";
import type { Sandbox } from "./sandbox.ts";
import type { Store } from "./store.ts";

/** The ports that a simulation can stand in front of. */
export interface Ports {
  store: Store;
  clock: Clock;
  model: Model;
  sandbox: Sandbox;
  host: Host;
  files: Files;
}

/** Each is given the real port, and gives the one to use. */
export type Rig<Of = Ports> = { readonly [Name in keyof Of]?: (real: Of[Name]) => Of[Name] };
