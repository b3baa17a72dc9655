import { execFile } from "node:child_process";
import { promisify } from "node:util";

const NPM_REGISTRY = ["npm", "config", "get", "registry"] as const;
const COMMANDS: Readonly<Record<string, readonly [string, ...string[]]>> = {
  npm: NPM_REGISTRY,
  pnpm: NPM_REGISTRY,
  go: ["go", "env", "GOPROXY"],
  // `pip config` knows only an index that was set. The help names the one in use.
  pip: ["python3", "-m", "pip", "download", "--help"],
};
const PIP_INDEX = /--index-url <url>.*?\(default ([^\s)]+)/;

/**
 * Asks the user's package managers which registries they use. They run outside the repository, whose configuration
 * could name any host or run a program.
 */
export async function registryHosts(tools: readonly string[], env: NodeJS.ProcessEnv): Promise<string[]> {
  // A wide terminal stops pip from wrapping an address.
  const options = { cwd: "/", env: { ...env, COLUMNS: "1000" }, timeout: 10_000 };
  const answers = tools.map(async (tool) => {
    const [program, ...args] = COMMANDS[tool] ?? [];
    if (!program) return [];
    const answer = await promisify(execFile)(program, args, options).catch(() => undefined);
    const stdout = answer?.stdout ?? "";
    const address = tool === "pip" ? (PIP_INDEX.exec(stdout)?.[1] ?? "") : (stdout.trim().split(/[,|]/)[0] ?? "");
    return URL.canParse(address) ? [new URL(address).host] : [];
  });
  return [...new Set((await Promise.all(answers)).flat())].filter(Boolean);
}
