import type { Command } from "commander";
import type { JobOptions, ScheduledJob } from "../index.ts";
import { when } from "../text/figures.ts";
import { oneLine } from "../text/paint.ts";
import { command, withModel } from "./flags.ts";
import { type JsonFlag, respond } from "./output.ts";

type JobFlags = JsonFlag & JobOptions;

const passports = (): Promise<typeof import("../jobs/api/passports.ts")> => import("../jobs/api/passports.ts");
const schedules = (): Promise<typeof import("../jobs/api/schedule.ts")> => import("../jobs/api/schedule.ts");

export function addPassport(program: Command): void {
  const passport = program
    .command("passport")
    .description("write and check the passport of an agent for recurring work");
  command(passport, "init [folder]", "write a starter passport, with its bindings").action(
    (folder: string | undefined, flags: JsonFlag) =>
      respond(flags, async () => {
        const files = await (await passports()).initPassport(folder);
        const next = `put a text file into the inbox beside them, then belay job run ${folder ?? "."}/passport.yaml`;
        return {
          json: { files },
          text: (paint) => `Wrote ${files.join(" and ")}.\n\n${paint("bold", "Next:")} ${next}`,
        };
      }),
  );
  command(passport, "check <file>", "check a passport's form").action((file: string, flags: JsonFlag) =>
    respond(flags, async () => {
      const json = await (await passports()).checkPassport(file);
      return {
        json,
        text: () => oneLine(`${json.agent_id} is a valid passport. It may ${json.allowed_actions.join(", ")}.`, 500),
      };
    }),
  );
}

export function addJob(program: Command): void {
  const job = program.command("job").description("run and schedule passport agents");
  withJobFlags(command(job, "run <passport>", "run the agent once, or go on with its run that was cut short"))
    .option("--reconsider", "take again the items that you skipped")
    .action((file: string, flags: JobFlags) =>
      respond(flags, async (signal) => {
        const [{ runJob }, { attend }] = await Promise.all([import("../jobs/api/run-job.ts"), import("./live.ts")]);
        return attend(flags, signal, (options) => runJob(file, { ...flags, ...options }));
      }),
    );
  withJobFlags(command(job, "schedule <passport>", "have belay work honour its cron trigger")).action(
    (file: string, flags: JobFlags) =>
      respond(flags, async (signal) => {
        const json = await (await schedules()).scheduleJob(file, { ...flags, signal });
        return { json, text: (paint) => `${jobText(json)}\n\n${paint("bold", "Next:")} keep belay work running` };
      }),
  );
  command(job, "unschedule <agent_id>", "take it off the schedule").action((agent: string, flags: JsonFlag) =>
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
  return withModel(subcommand)
    .option("--context-tokens <n>", "the model's window, if its server does not tell", Number)
    .option("--bindings <file>", "by default bindings.yaml, beside the passport");
}

function jobText({ agent_id: id, passport, next_at: at, trouble }: ScheduledJob): string {
  return oneLine(`${id}  ${at ? `next ${when(at)}` : `stopped: ${trouble}`}  ${passport}`, 500);
}
