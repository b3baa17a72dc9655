import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { runJob } from "../../src/index.ts";
import { CLI } from "../support/command.ts";
import { scratch, writeFiles } from "../support/scratch.ts";

export const ROOT = join(import.meta.dirname, "../..");

export const PASSPORT = {
  agent_id: "clerk",
  purpose: "File documents",
  owner_role: "office",
  trigger: "manual",
  input_schema: "document",
  output: "a filed document",
  allowed_actions: ["file"],
  forbidden_actions: ["send_email"],
  stop_conditions: ["source_unavailable"],
  proof: ["filed"],
};

export const BINDINGS = {
  folders: { inbox: "inbox", a: "a", b: "b" },
  source: { is: "folder", folder: "inbox" },
  schemas: { document: { properties: { extension: { enum: ["txt"] } } } },
  actions: { file: { does: "move", to: ["a", "b"], effect: "reversible" } },
  proofs: { filed: { check: "exactly_once", in: ["a", "b"] } },
  rules: [{ do: [{ action: "file", with: { folder: "a" } }] }],
};

/** A folder that is no repository, with a passport, its bindings and a state folder of its own. */
export function office({ passport = {}, bindings = {}, files = {}, settings = {}, example } = {}) {
  const cwd = scratch();
  const env = {
    PATH: `${join(ROOT, "node_modules/.bin")}:${process.env.PATH}`,
    HOME: scratch(),
    BELAY_HOME: scratch(),
  };
  writeFiles(env.BELAY_HOME, { "config.yaml": settings });
  const amend = (more) =>
    writeFiles(cwd, {
      "passport.yaml": { ...PASSPORT, ...passport, ...more.passport },
      "bindings.yaml": { ...BINDINGS, ...bindings, ...more.bindings },
    });
  if (example) cpSync(join(ROOT, "examples", example), cwd, { recursive: true });
  else amend({});
  writeFiles(cwd, files);
  const place = { cwd, env };
  return {
    ...place,
    place,
    amend,
    run: (options) => runJob("passport.yaml", { ...place, ...options }),
    list: (folder) => (existsSync(join(cwd, folder)) ? readdirSync(join(cwd, folder)).sort() : []),
    lines: (file) => (existsSync(join(cwd, file)) ? readFileSync(join(cwd, file), "utf8").trim().split("\n") : []),
    start: (args, variables) => start([process.execPath, CLI, ...args], { cwd, env: { ...env, ...variables } }),
  };
}

export function start([program, ...args], options) {
  const child = spawn(program, args, { ...options, stdio: ["ignore", "pipe", "pipe"] });
  onTestFinished(() => void child.kill("SIGKILL"));
  const done = Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  return Object.assign(
    done.then(([out, err, [code, signal]]) => ({ code, signal, out, err })),
    { child },
  );
}

export const states = ({ job }) => Object.fromEntries(job.items.map(({ name, state }) => [name, state]));
