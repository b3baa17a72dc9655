// Installs what a fresh clone lacks, says so, and skips what is there. It needs nothing but Node.
import { spawnSync } from "node:child_process";
import { readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";

const INSTALLERS = {
  "apt-get": "apt-get install -y bubblewrap || (apt-get update && apt-get install -y bubblewrap)",
  dnf: "dnf install -y bubblewrap",
  pacman: "pacman -S --noconfirm bubblewrap",
  zypper: "zypper --non-interactive install bubblewrap",
  apk: "apk add bubblewrap",
};

const BUILT_LAST = "dist/BUNDLED-LICENSES.txt";

const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const has = (program) => spawnSync("sh", ["-c", 'command -v "$0"', program]).status === 0;

function step(what, [program, ...args], cure = "Mend what it says above, then try again.") {
  console.error(`${what}: ${[program, ...args].join(" ")}`);
  const { status, error } = spawnSync(program, args, { stdio: ["inherit", 2, 2] });
  if (status === 0) return;
  console.error(`That failed${error?.code === "ENOENT" ? `: ${program} is not on the PATH` : ""}. ${cure}`);
  process.exit(1);
}

process.chdir(join(import.meta.dirname, ".."));

if (
  changedAt("node_modules/.package-lock.json") < changedAt("package-lock.json") ||
  !changedAt("node_modules/vitest")
) {
  step(
    "Installing packages (SQLite may take minutes to compile)",
    ["npm", "ci", "--include=dev", "--no-audit", "--no-fund"],
    "If it names better-sqlite3, its binary could not be downloaded, and compiling it needs Python 3, make and a C++ compiler.",
  );
}

const recipes = ["tsconfig.json", "package-lock.json", "scripts/bundle.mjs", "scripts/schemas.mjs"];
const sources = readdirSync("src", { recursive: true }).map((name) => join("src", name));
if ([...recipes, ...sources].some((path) => changedAt(path) > changedAt(BUILT_LAST))) {
  rmSync("dist", { recursive: true, force: true });
  step("Building", ["npm", "run", "--silent", "build"]);
}

if (process.platform === "linux" && !has("bwrap")) {
  const command = Object.entries(INSTALLERS).find(([manager]) => has(manager))?.[1];
  const asRoot = process.getuid() === 0 ? [] : ["sudo"];
  if (command)
    step(
      "Installing bubblewrap, the sandbox",
      [...asRoot, "sh", "-c", command],
      "Have root install the package bubblewrap, then try again.",
    );
  else console.error("Belay's sandbox needs bubblewrap. Install it with your system's package manager.");
}
