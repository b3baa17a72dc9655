import { execFile } from "node:child_process";
import { promisify } from "node:util";

const ASK_NPM = ["npm", "config", "get", "registry"] as const;
const QUESTIONS: Readonly<Record<string, readonly [string, ...string[]]>> = {
  npm: ASK_NPM,
  pnpm: ASK_NPM,
  go: ["go", "env", "GOPROXY"],
  // `pip config` knows only an index that was set. The help names the one in use.
  pip: ["python3", "-m", "pip", "download", "--help"],
};
const PIP_INDEX = /--index-url <url>.*?\(default ([^\s)]+)/;

/**
 * The hosts that the user's own package managers say they use; some will not tell. They are asked outside the
 * repository, whose configuration could name any host, or run a program.
 */
export async function registryHosts(tools: readonly string[], env: NodeJS.ProcessEnv): Promise<string[]> {
  // Wide, so that pip wraps no address.
  const asking = { cwd: "/", env: { ...env, COLUMNS: "1000" }, timeout: 10_000 };
  const answers = tools.map(async (tool) => {
    const [program, ...args] = QUESTIONS[tool] ?? [];
    if (!program) return [];
    const answer = await promisify(execFile)(program, args, asking).catch(() => undefined);
    const said = answer?.stdout ?? "";
    const address = tool === "pip" ? (PIP_INDEX.exec(said)?.[1] ?? "") : (said.trim().split(/[,|]/)[0] ?? "");
    return URL.canParse(address) ? [new URL(address).host] : [];
  });
  return [...new Set((await Promise.all(answers)).flat())].filter(Boolean);
}
