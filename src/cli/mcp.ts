import type { Command } from "commander";
import { command, type TaskFlags, withSandboxedTaskFlags } from "./flags.ts";
import { type JsonFlag, respond } from "./output.ts";

interface McpFlags extends TaskFlags, JsonFlag {
  readonly base?: string;
  readonly task?: string;
  readonly repository?: string;
}

export function addMcp(program: Command): void {
  const subcommand = command(program, "mcp", "serve `verify` and the status of runs to an agent, over MCP on stdio")
    .option("--repository <folder>", "the checkout to serve (default: the one around the current folder)")
    .option("--base <ref>", "what to compare with (default: HEAD as it is when the server starts)")
    .option("--task <file>", "the task that the change should fulfil");
  withSandboxedTaskFlags(subcommand).action((flags: McpFlags) =>
    respond(flags, async (signal) => {
      const [{ openService }, { serve }] = await Promise.all([
        import("../integrations/api/service.ts"),
        import("../mcp/server.ts"),
      ]);
      const service = await openService({ ...flags, cwd: flags.repository, checks: flags.check });
      await serve(service, program.version() ?? "", signal);
      return undefined;
    }),
  );
}
