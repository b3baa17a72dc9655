import { spawn } from "node:child_process";
import { once } from "node:events";

const TIMEOUT_MS = 30_000;
const MAX_VALUE_CHARS = 4000;

/** Runs the user's command on the host, and returns the reason if it fails. `texts` reach it only as variables. */
export async function notify(
  command: string,
  texts: Readonly<Record<string, string>>,
  { cwd, env }: { readonly cwd?: string; readonly env: NodeJS.ProcessEnv },
): Promise<string | undefined> {
  const variables = Object.entries(texts).map(([name, text]) => [name, text.slice(0, MAX_VALUE_CHARS)]);
  const child = spawn("sh", ["-c", command], {
    cwd,
    env: { ...env, ...Object.fromEntries(variables) },
    stdio: ["ignore", "ignore", "inherit"],
    timeout: TIMEOUT_MS,
    killSignal: "SIGKILL",
  });
  const [code] = await once(child, "exit").catch((error: Error) => [error.message]);
  return code === 0 ? undefined : code === null ? `it took over ${TIMEOUT_MS / 1000} s` : `it ended with ${code}`;
}
