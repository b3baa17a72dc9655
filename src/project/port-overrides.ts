import type { Ports, Rig } from "../domain/ports/overrides.ts";
import type { Effects } from "../kernel/workflow.ts";

export interface Seams extends Ports {
  effects: Effects;
}

const rigs = new WeakMap<NodeJS.ProcessEnv, readonly Rig<Seams>[]>();

/** An environment under which the library's own calls reach the world through these rigs, the last one first. */
export function rigged(env: NodeJS.ProcessEnv, ...layers: readonly Rig<Seams>[]): NodeJS.ProcessEnv {
  const own = { ...env };
  rigs.set(own, layers);
  return own;
}

/** The real port, unless this is a simulation. */
export function port<Name extends keyof Seams>(env: NodeJS.ProcessEnv, name: Name, real: Seams[Name]): Seams[Name] {
  return (rigs.get(env) ?? []).reduce((inner, rig) => rig[name]?.(inner) ?? inner, real);
}
