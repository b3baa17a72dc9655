import { spawn } from "node:child_process";
import { once } from "node:events";
import { onTestFinished } from "vitest";
import { CLI } from "./command.ts";
import { git, scratch, writeFiles } from "./scratch.ts";

/** A state folder, settings and a clone of `origin` at a path of its own. */
export function machine(origin, settings, { variables } = {}) {
  const [cwd, env] = [scratch(), { PATH: process.env.PATH, HOME: scratch(), BELAY_HOME: scratch(), ...variables }];
  if (origin) git(origin, "clone", "-q", ".", cwd);
  writeFiles(env.BELAY_HOME, { "config.yaml": settings });

  /** The built command. What it has printed so far is in `said`. */
  function start(...args) {
    const child = spawn(process.execPath, [CLI, ...args], { cwd, env, stdio: ["ignore", "pipe", "pipe"] });
    const command = { child, said: "", exit: once(child, "close").then(([code]) => code) };
    for (const stream of [child.stdout, child.stderr])
      stream.on("data", (bytes) => {
        command.said += bytes;
      });
    onTestFinished(async () => {
      child.kill("SIGKILL");
      await command.exit;
    });
    return command;
  }
  return { cwd, env, place: { cwd, env }, start };
}
