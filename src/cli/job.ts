import type { Command } from "commander";
import type { JobOptions, ScheduledJob } from "../index.ts";
import { localTime } from "../text/format-values.ts";
import { oneLine } from "../text/paint.ts";
import { command, withContextTokens, withModel } from "./flags.ts";
import { type JsonFlag, respond } from "./output.ts";

type JobFlags = JsonFlag & JobOptions;

const schedules = (): Promise<typeof import("../jobs/api/schedule.ts")> => import("../jobs/api/schedule.ts");

export function addJob(program: Command): void {
  const job = program.command("job").description("run and schedule passport agents");
  withJobFlags(command(job, "run <passport>", "run the agent once, or continue its interrupted run"))
    .option("--reconsider", "retry the items that you skipped")
    .action((file: string, flags: JobFlags) =>
      respond(flags, async (signal) => {
        const [{ runJob }, { runInteractively }] = await Promise.all([
          import("../jobs/api/run-job.ts"),
          import("./live.ts"),
        ]);
        return runInteractively(flags, signal, (options) => runJob(file, { ...flags, ...options }));
      }),
    );
  withJobFlags(command(job, "schedule <passport>", "have belay work run the job on its cron schedule")).action(
    (file: string, flags: JobFlags) =>
      respond(flags, async (signal) => {
        const json = await (await schedules()).scheduleJob(file, { ...flags, signal });
        return { json, text: (paint) => `${jobText(json)}\n\n${paint("bold", "Next:")} keep belay work running` };
      }),
  );
  command(job, "unschedule <agent_id>", "remove a job from the schedule").action((agent: string, flags: JsonFlag) =>
    respond(flags, async () => {
      await (await schedules()).unscheduleJob(agent);
      return { json: { agent_id: agent }, text: () => `${oneLine(agent)} is no longer scheduled.` };
    }),
  );
  command(job, "list", "list the scheduled jobs").action((flags: JsonFlag) =>
    respond(flags, async () => {
      const json = await (await schedules()).listJobs();
      return { json, text: () => json.map(jobText).join("\n") || "None. Add one with belay job schedule PASSPORT." };
    }),
  );
}

function withJobFlags(subcommand: Command): Command {
  return withContextTokens(withModel(subcommand)).option(
    "--bindings <file>",
    "maps actions to commands (default: bindings.yaml, beside the passport)",
  );
}

function jobText({ agent_id: id, passport, next_at: at, trouble }: ScheduledJob): string {
  return oneLine(`${id}  ${at ? `next ${localTime(at)}` : `stopped: ${trouble}`}  ${passport}`, 500);
}
