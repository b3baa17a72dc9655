import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { chmodSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { openSandbox } from "../../../src/adapters/sandbox/sandbox.ts";
import { Settings } from "../../../src/domain/settings.ts";
import { git, scratch, writeFiles } from "../../support/scratch.ts";

/** Creates a checkout and a copy that both hold `files`, a home folder, and a sandbox for them. */
export function sandboxFixture({ files = {}, state = "state", ...defaults } = {}) {
  const top = scratch();
  // Go leaves read-only folders, which `scratch` could not remove.
  onTestFinished(() => void execFileSync("chmod", ["-R", "u+rwX", top]));
  const [root, home, stateFolder] = ["checkout", "home", state].map((name) => join(top, name));
  mkdirSync(home);
  const fill = (folder, changes = {}) => {
    writeFiles(folder, { ".gitignore": "node_modules\n.venv\n.env\n", ...files, ...changes });
    return folder;
  };
  git(fill(root), "init", "-q");
  const newCopy = (changes) => fill(join(top, `copy-${randomUUID()}`), changes);
  const copy = newCopy();

  function open(choices = {}) {
    const { settings = {}, env = {}, unsafe = false, overlays = true, backend } = { ...defaults, ...choices };
    const path = env.PATH ?? process.env.PATH;
    const PATH = overlays ? path : `${bwrapWithoutOverlays(top)}:${path}`;
    const options = {
      root,
      stateFolder,
      settings: Settings.parse({ ...settings, sandbox_backend: backend }),
      env: { HOME: home, ...env, PATH },
      unsafe,
    };
    const sandbox = openSandbox(options);
    const command = (script, rest) => ({ ...commandDefaults(copy), argv: ["sh", "-c", script], ...rest });
    const never = new AbortController().signal;
    return {
      options,
      sandbox,
      sh: (script, rest = {}, signal = never) => sandbox.run(command(script, rest), signal),
      install: (key, script, rest = {}, signal = never) =>
        sandbox.install(key, command(script, { folder: newCopy(), ...rest }), signal),
    };
  }
  return { top, root, home, stateFolder, copy, newCopy, open, ...open() };
}

export const commandDefaults = (folder) => ({ folder, policy: {}, timeoutMs: 150_000, services: [] });

export const SANDBOXES = [
  ["with overlays", {}],
  ["without overlays", { overlays: false }],
];
export const RUNTIME = ["under the sandbox runtime", { backend: "sandbox-runtime" }];
export const MODES = [...SANDBOXES, ["with no sandbox", { unsafe: true }], RUNTIME];
/** `BACKENDS` has one mode for each backend, and `ISOLATING` one for each backend that isolates. */
export const BACKENDS = MODES.filter((mode) => mode !== SANDBOXES[1]);
export const ISOLATING = [SANDBOXES[0], RUNTIME];

/** Wraps the real bubblewrap, and rejects the options that version 0.8 lacks. */
function bwrapWithoutOverlays(top) {
  const real = execFileSync("sh", ["-c", "command -v bwrap"], { encoding: "utf8" }).trim();
  const refuse = `case "$*" in *--overlay-src*) echo "bwrap: Unknown option --overlay-src" >&2; exit 1; esac`;
  return programs(join(top, "old-bwrap"), { bwrap: `${refuse}\nexec ${real} "$@"` });
}

/** Writes shell scripts into a folder, and returns it. */
export function programs(folder, scripts) {
  for (const [name, script] of Object.entries(scripts)) {
    writeFiles(folder, { [name]: `#!/bin/sh\n${script}\n` });
    chmodSync(join(folder, name), 0o755);
  }
  return folder;
}

/** Starts an HTTP server on loopback that records each URL requested. */
export async function listener(answer = (_request, response) => response.end("reached"), server = createServer()) {
  const asked = [];
  server.on("request", (request, response) => {
    asked.push(request.url);
    answer(request, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  const { port } = server.address();
  return { asked, port, host: `127.0.0.1:${port}`, url: `http://127.0.0.1:${port}` };
}

/** Lists the host processes whose arguments contain the text. */
export function processesWith(text) {
  return readdirSync("/proc").filter((pid) => {
    try {
      return /^\d/.test(pid) && readFileSync(`/proc/${pid}/cmdline`, "utf8").includes(text);
    } catch {
      return false;
    }
  });
}

/** Returns a command that sleeps for 30 s, with the marker among its arguments. */
export const linger = (marker) => `sh -c 'sleep 30; :' ${marker}`;

export const succeeded = (output) => ({ end: "exited", exitCode: 0, ...(output === undefined ? {} : { output }) });
