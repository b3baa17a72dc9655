import { spawn } from "node:child_process";
import type { Command } from "commander";
import type { Place } from "../index.ts";
import { command, numeric } from "./flags.ts";
import { type JsonFlag, respond } from "./output.ts";

export interface PageFlags extends JsonFlag {
  readonly port?: number;
  readonly since?: string;
  readonly open?: boolean;
}

export function addUi(program: Command): void {
  withPage(command(program, "ui", "review and decide in a web page that only this machine can reach"))
    .option("--since <time>", "also list the runs that ended in this span, such as 3d, or since this date")
    .action((flags: PageFlags) => respond(flags, (signal) => showPage(flags, { signal })));
}

export function withPage(subcommand: Command): Command {
  return subcommand
    .option("--port <n>", "the page's port on 127.0.0.1 (default: a free one)", numeric)
    .option("--no-open", "print the page's address, and start no browser");
}

export async function showPage(flags: PageFlags, place: Place & { signal: AbortSignal }): Promise<undefined> {
  const { serve } = await import("../web/server.ts");
  const { url, invitation, closed } = await serve({ ...place, port: flags.port, since: flags.since });
  console.log(flags.json ? JSON.stringify({ url }) : url);
  console.error("Anyone with that address can approve runs as you. Press Ctrl-C to stop the server.");
  if (flags.open && process.stdout.isTTY) {
    const opener = process.platform === "darwin" ? "open" : "xdg-open";
    // If no browser starts, the user can still copy the printed address.
    spawn(opener, [invitation], { stdio: "ignore", detached: true })
      .on("error", () => {})
      .unref();
  }
  await closed;
  return undefined;
}
