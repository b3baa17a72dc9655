import { spawn } from "node:child_process";

/** Each command blocks sleep while `cat` runs, and `cat` exits when Belay's end of the pipe closes, even in a crash. */
const INHIBITORS: Partial<Record<NodeJS.Platform, readonly [string, ...string[]]>> = {
  darwin: ["caffeinate", "-i", "cat"],
  linux: ["systemd-inhibit", "--what=idle:sleep", "--who=Belay", "--why=Working through its queue", "cat"],
};

/** Keeps the machine from sleeping until the returned function is called. */
export function keepAwake(env: NodeJS.ProcessEnv, onFailure: (program: string) => void): () => void {
  const [program, ...args] = INHIBITORS[process.platform] ?? ["systemd-inhibit"];
  const inhibitor = spawn(program, args, { env, stdio: ["pipe", "ignore", "ignore"], detached: true });
  const fail = (): void => onFailure(program);
  inhibitor.on("error", () => {}).once("close", fail);
  inhibitor.unref();
  return () => void inhibitor.off("close", fail).stdin.destroy();
}
