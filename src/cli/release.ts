import type { Command } from "commander";
import type { ExecuteOptions, ReleaseOptions } from "../index.ts";
import { command, withModel } from "./flags.ts";
import { type JsonFlag, respond } from "./output.ts";

export function addRelease(program: Command): void {
  const release = program.command("release").description("prepare a release, and deploy it with a separate command");
  withModel(command(release, "prepare", "check a commit, draft its notes, and propose it for a target"))
    .requiredOption("--commit <rev>", "the commit, which is pinned at once")
    .requiredOption("--target <name>", "one of release_targets in your settings")
    .option("--profile <name>", "one of the commit's check_profiles (default: the target's, or the project's checks)")
    .option("--since <rev>", "where the notes start (default: the last release to this target)")
    .option("--unsafe-no-sandbox", "run the project's code directly on this machine")
    .action((flags: JsonFlag & ReleaseOptions) =>
      respond(flags, async (signal) => {
        const [{ prepareRelease }, { runInteractively }] = await Promise.all([
          import("../releases/api/prepare.ts"),
          import("./live.ts"),
        ]);
        return runInteractively(flags, signal, (options) => prepareRelease({ ...flags, ...options }));
      }),
    );

  const operations = [
    ["execute", "executeRelease", "deploy an approved release; each approval permits one attempt"],
    ["rollback", "rollBackRelease", "run the target's rollback, and have the target confirm it"],
  ] as const;
  for (const [name, call, description] of operations) {
    command(release, `${name} <run>`, description)
      .option("--target <name>", "refuse unless this is the release's target")
      .option("--commit <rev>", "refuse unless this is the release's commit")
      .action((id: string, flags: JsonFlag & ExecuteOptions) =>
        respond(flags, async (signal) => {
          const [library, { runInteractively }] = await Promise.all([
            import("../releases/api/execute.ts"),
            import("./live.ts"),
          ]);
          return runInteractively(flags, signal, (options) => library[call](id, { ...flags, ...options }));
        }),
      );
  }
}
