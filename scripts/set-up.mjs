// Installs what a fresh clone lacks, says so, and skips what is there. It needs nothing but Node.
import { spawnSync } from "node:child_process";
import { readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline/promises";

/** For each package manager: its command, and its names for what compiles a Node addon. */
const MANAGERS = {
  "apt-get": { install: "apt-get update; apt-get install -y --no-install-recommends", compiler: "python3 make g++" },
  dnf: { install: "dnf install -y", compiler: "python3 make gcc-c++" },
  pacman: { install: "pacman -S --needed --noconfirm", compiler: "python make gcc" },
  zypper: { install: "zypper --non-interactive install", compiler: "python3 make gcc-c++" },
  apk: { install: "apk add", compiler: "python3 make g++" },
};

const BUILT_LAST = "dist/BUNDLED-LICENSES.txt";

const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const has = (program) => spawnSync("sh", ["-c", 'command -v "$0"', program]).status === 0;
const manager = Object.entries(MANAGERS).find(([name]) => has(name))?.[1];

function attempt(what, [program, ...args]) {
  console.error(`${what}: ${[program, ...args].join(" ")}`);
  return spawnSync(program, args, { stdio: ["inherit", 2, 2] });
}

function step(what, command, next = "Fix the error above, then try again.") {
  const { status, error } = attempt(what, command);
  if (status === 0) return;
  console.error(`That failed${error?.code === "ENOENT" ? `: ${command[0]} is not on the PATH` : ""}. ${next}`);
  process.exit(1);
}

async function userAgrees(question) {
  if (!(process.stdin.isTTY && process.stderr.isTTY)) return false;
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question(`${question} [y/N] `).catch(() => "");
  terminal.close();
  return /^y(es)?$/i.test(answer.trim());
}

/** `sudo` runs only after a yes from a person at a terminal. Otherwise the command is printed for them to run. */
async function installFromSystem(what, packages) {
  const line = `${manager.install} ${packages}`;
  const isRoot = process.getuid() === 0;
  const byHand = `Install ${what} with this command, then try again:\n  sudo sh -c '${line}'`;
  if (!isRoot && !(await userAgrees(`Belay needs ${what}. Run sudo sh -c '${line}'?`))) {
    console.error(byHand);
    process.exit(1);
  }
  step(`Installing ${what}`, [...(isRoot ? [] : ["sudo"]), "sh", "-c", line], byHand);
}

async function installPackages() {
  const what = "Installing packages (SQLite may take minutes to compile)";
  const command = ["npm", "ci", "--include=dev", "--no-audit", "--no-fund"];
  if (manager && !["python3", "make", "c++"].every(has)) {
    // better-sqlite3 downloads a binary if it can, and has none for Node 20.
    if (!process.version.startsWith("v20.") && attempt(what, command).status === 0) return;
    await installFromSystem("a compiler for SQLite", manager.compiler);
  }
  step(what, command, "If it names better-sqlite3: compiling that needs Python 3, make and a C++ compiler.");
}

process.chdir(join(import.meta.dirname, ".."));

if (changedAt("node_modules/.package-lock.json") < changedAt("package-lock.json") || !changedAt("node_modules/vitest"))
  await installPackages();

const recipes = ["tsconfig.json", "package-lock.json", "scripts/bundle.mjs", "scripts/schemas.mjs"];
const sources = readdirSync("src", { recursive: true }).map((name) => join("src", name));
if ([...recipes, ...sources].some((path) => changedAt(path) > changedAt(BUILT_LAST))) {
  rmSync("dist", { recursive: true, force: true });
  step("Building", ["npm", "run", "--silent", "build"]);
}

if (process.platform === "linux" && !has("bwrap")) {
  if (manager) await installFromSystem("the sandbox", "bubblewrap");
  else console.error("Belay's sandbox needs bubblewrap. Install it with your system's package manager.");
}
