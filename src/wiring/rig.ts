import type { Ports, Rig } from "../domain/ports/rig.ts";
import type { Effects } from "../kernel/workflow.ts";

export interface Seams extends Ports {
  effects: Effects;
}

const rigs = new WeakMap<NodeJS.ProcessEnv, Rig<Seams>>();

/** An environment under which the library's own calls reach the world through `rig`. */
export function rigged(env: NodeJS.ProcessEnv, rig: Rig<Seams>): NodeJS.ProcessEnv {
  const own = { ...env };
  rigs.set(own, rig);
  return own;
}

/** The real port, unless this is a simulation. */
export function port<Name extends keyof Seams>(env: NodeJS.ProcessEnv, name: Name, real: Seams[Name]): Seams[Name] {
  return rigs.get(env)?.[name]?.(real) ?? real;
}
